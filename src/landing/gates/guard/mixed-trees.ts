// Trees that have the code of one side of a change, and the tests or the check's set-up of the other.
import { type Git, MODES, type TreeEntry } from "../../../system/git.js";
import type { Change } from "../../../worktrees/index.js";
import { isAdded, isDeleted, linesOnlyIn } from "../../changed-files.js";
import type { Pairing } from "./pairing.js";
import { isRunner, isSetupPath, isTestPath, judgingText, type Project, type TestFile } from "./roles.js";
import { isImport, type TestCase } from "./test-cases.js";

type Entries = [path: string, entry: TreeEntry][];

/** No language takes this for code, and no test for the data that it expects. */
const UNREADABLE = "}) broodkit has spoiled this file, to see that the check can fail. '\"\n";

export class MixedTrees {
  constructor(
    private readonly git: Git,
    private readonly change: Change,
    private readonly project: Project,
  ) {}

  /** The change, but with these files as they were. */
  async newCodeWithOld(files: TestFile[]): Promise<string> {
    return this.git.treeWith(this.change.tree, await this.#entries(files, "before"));
  }

  /** The base, but with these files as the change has them. */
  async oldCodeWithNew(files: TestFile[]): Promise<string> {
    return this.git.treeWith(this.change.base, await this.#entries(files, "after"));
  }

  /**
   * The base, with the edits that the change makes to the tests that were there, and none of the tests that it adds.
   * Gives nothing if those edits take no line away.
   */
  async oldCodeWithEdits(tests: TestFile[], pairing: Pairing): Promise<string | undefined> {
    const edited = tests.filter((file) => !isAdded(file) && losesLines(file));
    const entries: Entries = [];
    for (const file of edited) {
      const isKeptWhole = isDeleted(file) || file.text.includes("\0") || file.text.includes("\uFFFD");
      const text = isKeptWhole ? file.text : withoutAdditions(file, pairing);
      const after = isKeptWhole ? file.after : { ...(await this.git.storeText(text)), mode: file.after.mode };
      entries.push(...(await this.#entries([{ ...file, text, after }], "after")));
    }
    return edited.length > 0 ? this.git.treeWith(this.change.base, entries) : undefined;
  }

  /** The base, with these of its tests as the change has them, and nothing else of the change. */
  async oldCodeWithCases(files: TestFile[], cases: Pairing["kept"]): Promise<string> {
    const entries: Entries = [];
    for (const { path, oldText, before } of files) {
      const own = cases.filter((each) => each.before.path === path);
      const lines = oldText.split("\n").map((line) => [line]);
      for (const each of own) replaceCase(lines, each.before, each.after.lines);
      if (own[0]) entries.push([path, { ...(await this.git.storeText(lines.flat().join("\n"))), mode: before.mode }]);
    }
    return this.git.treeWith(this.change.base, entries);
  }

  /**
   * A tree on which any check that reads its tests must fail. Those that the new `setup` names are spared, since it may
   * run only those. A project with no test files has its code spoiled.
   */
  async spoiled(tree: string, setup: TestFile[]): Promise<string> {
    const named = setup.flatMap(({ text, oldText }) => linesOnlyIn(text, oldText).map((line) => line.text)).join("\n");
    const isOfSetup = (path: string): boolean =>
      isSetupPath(path) ||
      isRunner(path, this.project) ||
      /(?:^|\/)\.|\.(?:json|toml|ya?ml|lock|cfg|mod|sum|xml)$/.test(path);
    const all = (await this.git.filesIn(tree)).filter((path) => !isOfSetup(path));
    const tests = all.filter((path) => isTestPath(path, this.project));
    const unnamed = tests.filter((path) => !named.includes(path.slice(path.lastIndexOf("/") + 1)));
    const entry = await this.git.storeText(UNREADABLE);
    const paths = [unnamed, tests, all].find((some) => some.length > 0) ?? [];
    return this.git.treeWith(
      tree,
      paths.map((path) => [path, entry]),
    );
  }

  /** Each file as that side has it. Of a file with a section, only that is, and it needs the rest to be there. */
  async #entries(files: TestFile[], side: "before" | "after"): Promise<Entries> {
    const entries: Entries = [];
    for (const file of files) {
      const { path, section, text, oldText } = file;
      const [other, rest, donor] = side === "before" ? [file.after, text, oldText] : [file.before, oldText, text];
      if (!section) entries.push([path, file[side]]);
      else if (other.mode !== MODES.missing) entries.push([path, await this.git.storeText(section.graft(rest, donor))]);
    }
    return entries;
  }
}

function losesLines(file: TestFile): boolean {
  return linesOnlyIn(...judgingText(file)).some((line) => !isImport(line.text));
}

/** A test file without its new tests and its new imports, and with each test that only grew as it was. */
function withoutAdditions({ path, text, oldText }: TestFile, { kept, added }: Pairing): string {
  const lines = text.split("\n").map((line) => [line]);
  for (const test of added) if (test.path === path) replaceCase(lines, test, []);
  for (const { before, after } of kept.filter((each) => each.after.path === path))
    if (linesOnlyIn(before.code.join("\n"), after.code.join("\n")).length === 0)
      replaceCase(lines, after, before.lines);

  const lostImports = linesOnlyIn(oldText, text).flatMap((line) => (isImport(line.text) ? line.text : []));
  for (const { number } of linesOnlyIn(text, oldText).filter((line) => isImport(line.text)))
    lines[number - 1] = lostImports.splice(0);
  return lines.flat().join("\n");
}

/** Each line of the file is a list, so that none changes its number when a test is replaced. */
function replaceCase(file: string[][], { line, lines }: TestCase, by: string[]): void {
  file.fill([], line, line - 1 + lines.length)[line - 1] = by;
}
