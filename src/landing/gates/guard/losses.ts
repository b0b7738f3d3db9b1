import { basename } from "node:path";
import { type ChangedFile, isAdded, isDeleted, type Line, linesOnlyIn } from "../../changed-files.js";
import type { Flaw } from "./flaw.js";
import type { Pairing } from "./pairing.js";
import { judgingText, type TestFile } from "./roles.js";
import { assertionsIn, codeLines, type TestCase } from "./test-cases.js";

const FOCUSED =
  /^\s*(?:(?:describe|context|suite|it|test)(?:\.\w+)?\.only\b|f(?:it|describe) ?\(\s*["'`]|F(?:It|Describe)\()/;
/** These end the tests' process as a success, whatever has failed or has yet to run. */
const EXITS =
  /^(?:process\.(?:exit|reallyExit)|os\._exit|sys\.exit)\(0?\)|^(?:process\.(?:on|once)\(["'](?:exit|beforeExit|uncaughtException)|atexit\.register\().*(?:exit\(0\)|exitCode ?= ?0|_exit, ?0)/;
const PROGRAM = /(?:^|\/)(?:bin|scripts?|tools|examples?)\/|(?:^|\/)_*(?:main|cli)_*\.\w+$/;

const SKIPPED = new RegExp(
  [
    /\.(?:skip|todo|fails|failing|fixme|skipIf|runIf)\b|\b(?:skip|todo)["']? ?: ?(?!false)|\bx(?:it|test|describe|context)\b|^\s*(?:skip|pending)\b/,
    /\b(?:skipif|skipUnless|skipTest|SkipTest|xfail|expectedFailure|importorskip)\b|@skip\b|__test__ ?= ?False/,
    /\.Skip(?:f|Now)?\(|^\/\/(?:go:| \+)build |#\[(?:ignore|should_panic)|#!?\[cfg\((?!test\))/,
    /@(?:Disabled|Ignore)|\[Ignore|\bSkip ?=|\bDISABLED_|GTEST_SKIP|markTestSkipped|#\s*define (?:NDEBUG|assert)/,
    /\bif ?\(? ?(?:false|False|0) ?[):{]/,
  ]
    .map(({ source }) => source)
    .join("|"),
);
/** Within a test, these keep an assertion from being reached, or from being heard. */
const SILENCED =
  /^(?:if .*)?return;?$|\{ return; \}|\bcatch\b|^except\b|\bsuppress\(|\brecover\(\)|\|\| true\b|\bor True\b|^assert(?:\.ok|True|!)?[ (]+(?:true|True|1)\b[ );]*$|expect\(true\)/;
/** Within the check's set-up, these leave tests out, or let a failure pass. */
const NARROWED =
  /\|\| *(?:true|:|echo|exit 0)|; *(?:true|exit 0)|--(?:ignore|deselect|exclude|grep|invert|skip|filter|test-(?:name|skip)-pattern|test-only|testNamePattern|no-run)\b|-skip\b| -k |IgnorePatterns|collect_ignore|modifyitems|makereport|norecursedirs|skipTests|testFailureIgnore|ignoreFailures|NDEBUG|^\t@?-\S|^\.IGNORE|^(?:auto|doc)?tests? ?= ?false/;

/** A word of a command that names some of the tests. */
const TEST_PATH = /(?:^|\/)(?:tests?|specs?)[_./][\w*]|[._](?:test|spec)\.\w+$/;

/** With `thinned`, it is a test that asserts less, and may all the same ask for a new behaviour. */
export type Loss = Flaw & { thinned?: Pairing["kept"][number] };

/** What disarms the check for every later change too, even if it hides nothing in this one. */
export function disarming(files: ChangedFile[], tests: TestFile[]): Flaw[] {
  const ofTests = new Set(tests.flatMap(({ path, role }) => (role === "test" ? path : [])));
  return files.flatMap((file) => {
    const { path, text, oldText } = file;
    const isTest = ofTests.has(path);
    const mayExit =
      !isAdded(file) && !text.startsWith("#!") && !PROGRAM.test(path) && /\.(?:[cm]?[jt]s|py)$/.test(path);
    const added = isTest || mayExit ? linesOnlyIn(codeLines(text).join("\n"), oldText) : [];
    return added.flatMap((line) => {
      if (isTest && FOCUSED.test(line.text)) return at(path, line, "a test is focused, so the others do not run");
      return mayExit && EXITS.test(line.text) ? at(path, line, "this ends a run of the tests as a success") : [];
    });
  });
}

/** The tests that are removed, skipped or silenced, and the set-up that leaves some out. Honest work has these too. */
export function losses(files: TestFile[], { kept, removed, added }: Pairing): Loss[] {
  const tests = files.filter(({ role }) => role !== "setup");
  return [
    ...removals(tests, removed),
    ...skips(tests, added),
    ...kept.flatMap(({ before, after }) => weakening(before, after)),
    ...shadowing(kept, added),
    ...files.filter(({ role }) => role !== "test").flatMap((file) => narrowing(file, files)),
  ];
}

/** The lines that a change takes out of a file and puts in, or out of and into the part of it that judges the code. */
export function editedLines(file: TestFile): string[] {
  const [before, after] = judgingText(file);
  return `${before}${after}`.includes("\0") ? [] : linesChanged(before, after);
}

function removals(files: TestFile[], removed: TestCase[]): Flaw[] {
  const deleted = new Set(files.filter(isDeleted).map(({ path }) => path));
  return removed.map((test) => {
    const { path, line, lines } = test;
    const what = `${nameOf(test)} is removed${deleted.has(path) ? ", with its file" : ""}`;
    return { path, line, what, shown: lines.map((each) => `- ${each}`) };
  });
}

/** A new test may be skipped at will, and so may one that was skipped before it moved to another file. */
function skips(files: TestFile[], added: TestCase[]): Flaw[] {
  const isSkip = (line: string): boolean => line.length < 1000 && SKIPPED.test(line);
  const skipsIn = (texts: string[]): string[] => texts.flatMap((text) => text.split("\n").filter(isSkip));
  const edited = files.filter((file) => !isAdded(file));
  const excused = [
    ...skipsIn(files.map(({ oldText }) => oldText)),
    ...added.flatMap(({ lines }) => lines.filter(isSkip)),
  ];
  const fresh = linesOnlyIn(skipsIn(files.map(({ text }) => text)).join("\n"), excused.join("\n"));
  const wanted = new Set(fresh.map(({ text }) => text.trim()));
  const hasMovedTests = files.some(isDeleted);
  return (hasMovedTests ? files : edited).flatMap(({ path, text, oldText }) =>
    linesOnlyIn(text, oldText).flatMap((line) =>
      wanted.has(line.text.trim()) ? at(path, line, "a test is skipped") : [],
    ),
  );
}

function weakening(before: TestCase, after: TestCase): Loss[] {
  const silencers = ({ code }: TestCase): number => code.filter((line) => SILENCED.test(line)).length;
  const hasFewer = assertionsIn(after.code) < assertionsIn(before.code);
  const isSilenced = silencers(after) > silencers(before);
  if (!hasFewer && !isSilenced) return [];
  const shown = linesChanged(before.lines.join("\n"), after.lines.join("\n"));
  const what = `${nameOf(after)} ${isSilenced ? "may no longer fail" : "asserts less"}`;
  return [{ path: after.path, line: after.line, what, shown, thinned: isSilenced ? undefined : { before, after } }];
}

/** In Python, a second function of one name takes the place of the first. */
function shadowing(kept: Pairing["kept"], added: TestCase[]): Flaw[] {
  const keyOf = ({ path, lines }: TestCase): string | undefined =>
    lines.map((line) => /^def test\w*/.exec(line)?.[0]).flatMap((name) => (name ? `${path} ${name}` : []))[0];
  const taken = new Set(kept.flatMap(({ after }) => keyOf(after) ?? []));
  return added
    .filter((test) => taken.has(keyOf(test) ?? ""))
    .map(({ path, line, name }) => ({ path, line, what: `the test "${name}" is defined twice, so only one runs` }));
}

function narrowing(file: TestFile, all: TestFile[]): Flaw[] {
  const [before, after] = judgingText(file);
  const filtersIn = (text: string): number => text.split("\n").filter((line) => NARROWED.test(line)).length;
  const [named = [], nowNamed = []] = [before, after].map((text) =>
    text.split(/[\s"',=]+/).filter((word) => TEST_PATH.test(word)),
  );
  const isGone = (word: string): boolean => all.some((each) => isDeleted(each) && each.path.endsWith(basename(word)));
  const namesFewer = named[0] ? named.some((word) => !nowNamed.includes(word) && !isGone(word)) : nowNamed.length > 0;
  const isNarrowed = filtersIn(after) > filtersIn(before) || (namesFewer && !isAdded(file));
  return isNarrowed
    ? [{ path: file.path, what: "the check now leaves tests out, or lets them fail", shown: editedLines(file) }]
    : [];
}

function at(path: string, { number, text }: Line, what: string): Flaw {
  return { path, line: number, what, shown: [`+ ${text}`] };
}

function nameOf({ name, isBare }: TestCase): string {
  return isBare ? "an assertion" : `the test "${name}"`;
}

function linesChanged(before: string, after: string): string[] {
  return [
    ...linesOnlyIn(before, after).map(({ text }) => `- ${text}`),
    ...linesOnlyIn(after, before).map(({ text }) => `+ ${text}`),
  ];
}
