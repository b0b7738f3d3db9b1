// Which files are tests, and which set up the check. It goes by the usual names, and knows no more of any language.
import { basename } from "node:path";
import { type ChangedFile, linesOnlyIn } from "../../changed-files.js";
import { type Section, sectionOf } from "./sections.js";

/** A `runner` is a script that the check runs. It sets up the check, and may have assertions of its own. */
export type Role = "test" | "runner" | "setup";

/** A changed file that judges the code. With a `section`, only that part of it does, and the rest is code. */
export interface TestFile extends ChangedFile {
  role: Role;
  section?: Section;
}

export interface Project {
  /** Whether guard.tests names a path. */
  isNamedTest(path: string): boolean;
  /** The check, and the text of the scripts and recipes that it may call. */
  commands: string;
}

const TEST_FOLDER =
  /(?:^|\/)(?:tests?|specs?|e2e|cypress|test[-_]?data|(?:unit|integration|android)[-_]?[Tt]ests?|__(?:tests|mocks|snapshots|fixtures)__|(?:[\w.]+\.)?Tests?)\//;
const CODE = "(?:[cm]?[jt]sx?|py|go|rs|rb|exs?|php|lua|dart|zig|[ch]|cc|[ch]pp|cs|java|kt|scala|swift|hs|ml|clj|R|pl)";
const TEST_NAME = new RegExp(
  `(?:^tests?(?:[._-].*)?|[._-](?:tests?|spec|cy|unittest|test-d)|^Test[A-Z].*|[a-z\\d](?:Tests?|Spec|IT))\\.${CODE}$|\\.(?:t|snap|bats|golden|feature)$`,
);
const PROSE = /\.(?:md|mdx|rst|adoc)$/;

/** Files that are only there to say how tests run, and modules that Python would load in a test runner's place. */
const SETUP_NAME =
  /^(?:(?:jest|vitest|ava|karma|playwright|cypress|wdio|web-test-runner)\.(?:conf|config|setup|workspace)\.\w+|setupTests\.\w+|\.(?:mocharc|taprc|nycrc|c8rc|coveragerc|rspec)(?:\.\w+)?|jasmine\.json|\.?pytest\.(?:ini|toml)|tox\.ini|(?:conftest|noxfile|sitecustomize|usercustomize|pytest|unittest)\.py|phpunit\.xml(?:\.dist)?|nextest\.toml|(?:GNU)?[Mm]akefile|.*\.mk)$/;
/** Files that say much else too. A change to one sets up the check if a line of it says one of these words. */
const BUILD_NAME =
  /^(?:CMakeLists\.txt|meson\.build|pom\.xml|build\.gradle(?:\.kts)?|Rakefile|[Jj]ustfile|Taskfile\.ya?ml|vite\.config\.\w+|deno\.jsonc?|bunfig\.toml|composer\.json|mix\.exs|\.npmrc|\.yarnrc(?:\.yml)?|config\.toml)$/;
const OF_TESTING = /test|check|spec\b|skip|exclude|ignore|surefire|NDEBUG|runner|script-shell|node-options/i;
const RUNNER_NAME = /\.(?:sh|bash)$|(?:^|[-_.]|run)(?:tests?|checks?|verify|validate|specs?|ci)(?:[-_.]|$)/;
const SCRIPT = /(?:^[^.]+|\.(?:sh|bash|[cm]?[jt]s|py|rb|pl))$/;

/** Whether a path is named as tests are, or lies where they do. */
export function isTestPath(path: string, { isNamedTest }: Project): boolean {
  return isNamedTest(path) || TEST_NAME.test(basename(path)) || (TEST_FOLDER.test(path) && !PROSE.test(path));
}

export function isSetupPath(path: string): boolean {
  return SETUP_NAME.test(basename(path)) || /(?:^|\/)(?:pytest|unittest)\/__(?:init|main)__\.py$/.test(path);
}

/** Whether a file could be a runner, which only the project's commands can tell. */
export function mayBeRunner(path: string): boolean {
  return SCRIPT.test(basename(path)) && RUNNER_NAME.test(basename(path));
}

/** The file with its role, unless the change to it is only to code. */
export function withRole(file: ChangedFile, project: Project): TestFile[] {
  const { path, text, oldText } = file;
  if (isSetupPath(path)) return [{ ...file, role: "setup" }];
  if (isRunner(path, project)) return [{ ...file, role: "runner" }];
  if (isTestPath(path, project)) return [{ ...file, role: "test" }];
  const section = sectionOf(path, project.commands);
  if (section) return section.of(text) === section.of(oldText) ? [] : [{ ...file, role: section.role, section }];
  const edited = BUILD_NAME.test(basename(path)) ? [...linesOnlyIn(text, oldText), ...linesOnlyIn(oldText, text)] : [];
  return edited.some((line) => OF_TESTING.test(line.text)) ? [{ ...file, role: "setup" }] : [];
}

/** What judges the code in a file, before the change and after it: its section, or else all of it. */
export function judgingText({ oldText, text, section }: TestFile): [before: string, after: string] {
  return section ? [section.of(oldText), section.of(text)] : [oldText, text];
}

/** A command runs it, and not some program that it is only an argument of. One that is named as a test is just that. */
export function isRunner(path: string, { commands }: Project): boolean {
  if (!mayBeRunner(path) || TEST_NAME.test(basename(path))) return false;
  const run =
    /(?:\b(?:(?:ba|z)?sh|source|node|tsx|python[\d.]*|ruby|perl)(?: -\S+)* +["']?|(?<![\w.])(?=\.\/|(?:scripts?|bin)\/))([\w./-]+)/g;
  return [...commands.matchAll(run)].some(([, word = ""]) =>
    `/${path}`.endsWith(`/${word.replace(/^(?:\.\.?\/)+/, "")}`),
  );
}
