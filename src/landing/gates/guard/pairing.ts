// What has become of each test: it may have been edited, renamed or moved to another file, or it may be gone.
import { isDeleted } from "../../changed-files.js";
import type { TestFile } from "./roles.js";
import { calledTest, casesIn, type TestCase } from "./test-cases.js";

export interface Pairing {
  kept: { before: TestCase; after: TestCase }[];
  removed: TestCase[];
  added: TestCase[];
}

/** A call that has no other among its arguments. */
const CALL = /([\w$]+)\(([^()]*)\)/g;
const CALLEE = /[\w$]+(?=\()/g;
/** The calls that belong to the test runner, and not to what is tested. */
const OF_THE_RUNNER =
  /^(?:assert|expect|to[A-Z]|(?:not|deep|strict)[A-Z]|(?:equal|ok|is|same|match|throws|raises|end|plan|it|test|function|async|func|if|for|Errorf?|Fatalf?|Equal)$)/;

/** The ways to know a test again, the surest first. Two tests are the same if they share a key. */
const KEYS: ((test: TestCase) => string[])[] = [
  ({ code }) => [code.join("\n")],
  ({ path, name }) => [`${path}\0${name}`],
  ({ name }) => [name],
  (test) => [bodyOf(test)],
  // What it tests was renamed, and the test with it.
  (test) => (calledTest(test) ? [] : [bodyOf(test).replace(CALLEE, "")]),
];

export function pairCases(files: TestFile[]): Pairing {
  const before = files.flatMap(({ path, oldText }) => casesIn(path, oldText));
  const after = files.flatMap((file) => (isDeleted(file) ? [] : casesIn(file.path, file.text)));
  const [removed, added] = [new Set(before), new Set(after)];
  const kept: Pairing["kept"] = [];

  for (const keysOf of [...KEYS, ownCallsAmong(before), subjectsOfBare]) {
    const candidates = new Map<string, TestCase[]>();
    for (const test of [...added].reverse())
      for (const key of keysOf(test)) if (!candidates.get(key)?.push(test)) candidates.set(key, [test]);
    const take = (key: string): TestCase | undefined => {
      const next = candidates.get(key)?.pop();
      return !next || added.delete(next) ? next : take(key);
    };
    for (const test of removed) {
      const successor = keysOf(test).reduce<TestCase | undefined>((found, key) => found ?? take(key), undefined);
      if (successor && removed.delete(test)) kept.push({ before: test, after: successor });
    }
  }
  const declared = new Set(before.map(({ name }) => name));
  // The call of a test goes with that test, if it is renamed or removed.
  const names = new Set(after.map(({ name }) => name));
  const hasGoneWithTest = (called = ""): boolean => declared.has(called) && !names.has(called);
  const lost = [...removed].filter((test) => !hasGoneWithTest(calledTest(test)));
  return { kept, removed: lost, added: [...added] };
}

/** A test that has a new name and expects a new result still makes the call that was its alone. */
function ownCallsAmong(tests: TestCase[]): (test: TestCase) => string[] {
  const callsOf = (test: TestCase): string[] => [
    ...new Set(
      [...bodyOf(test).matchAll(CALL)].flatMap(([call, callee = ""]) => (OF_THE_RUNNER.test(callee) ? [] : call)),
    ),
  ];
  const counts = new Map<string, number>();
  for (const call of tests.flatMap(callsOf)) counts.set(call, (counts.get(call) ?? 0) + 1);
  return (test) => callsOf(test).filter((call) => counts.get(call) === 1);
}

/** An assertion that stands alone has no name, so it is known by what it calls. */
function subjectsOfBare(test: TestCase): string[] {
  const callees = bodyOf(test).match(CALLEE) ?? [];
  return test.isBare ? [`${test.path}\0${callees.filter((callee) => !OF_THE_RUNNER.test(callee))}`] : [];
}

/** Without its name, its spacing and its choice of quotes. */
function bodyOf({ code, name, isBare }: TestCase): string {
  const text = code.join("\n");
  return (isBare ? text : text.replace(name, ""))
    .replace(/(?<=\w)\s+(?=\w)/g, "\0")
    .replace(/[\s;]/g, "")
    .replace(/['`]/g, '"');
}
