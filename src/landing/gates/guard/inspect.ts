// What the guard finds by reading a change, before it runs anything.
import { dirname, join, relative } from "node:path";
import { checkoutOf } from "../../../config/project.js";
import type { Settings } from "../../../config/settings.js";
import { Git } from "../../../system/git.js";
import { type Change, requireWorktree } from "../../../worktrees/index.js";
import { isAdded, readChangedFiles } from "../../changed-files.js";
import type { ScratchCommand } from "../../checks/scratch.js";
import type { Attempt } from "../../gate.js";
import { type FileWithSecrets, secretsInChange } from "../../secrets.js";
import type { Flaw } from "./flaw.js";
import { disarming } from "./losses.js";
import { matcherFor } from "./patterns.js";
import { isTestPath, mayBeRunner, type Project, type TestFile, withRole } from "./roles.js";
import { scriptsCalled } from "./sections.js";
import { isOwnSetting, madeByTools, oversizeFiles, protectedFiles } from "./unwanted-files.js";

/** Patterns of the tests that a child's task may weaken or remove. Only a plan gives these. */
export type Allowance = { mayWeaken?: string[] };

export type Rules = Settings["guard"] & Allowance;

interface Inspection {
  flaws: Flaw[];
  secrets: Flaw[];
  project: Project;
  /** The tests and the set-up that the change touches, and whether it touches anything else. */
  files: TestFile[];
  hasCode: boolean;
  /** The tests that it edits or deletes, and is allowed to. */
  allowedTests: string[];
}

export async function inspect(
  { core, child, env, scope }: Attempt,
  change: Change,
  rules: Rules,
  check: ScratchCommand | undefined,
): Promise<Inspection> {
  const worktree = requireWorktree(core, child);
  const git = Git.ofRepository(worktree.repository, env, scope.signal);
  const folder = rules.folder && relative(checkoutOf(rules.folder) ?? rules.folder, rules.folder);
  const isAllowed = await matcherFor(rules.allow, folder);
  const all = await git.edits(change.base, change.tree);
  const edits = all.filter(({ path }) => isOwnSetting(path) || !isAllowed(path));

  const installed = await madeByTools(git, change.base, edits);
  const places = new Set(installed.map(({ path }) => path));
  const isInstalled = (path: string): boolean => places.has(path) || (path.includes("/") && isInstalled(dirname(path)));
  const changed = await readChangedFiles(
    git,
    edits.filter(({ path }) => !isInstalled(path)),
  );

  const needsScripts = edits.some(({ path }) => mayBeRunner(path));
  const commands = check && needsScripts ? await commandsBehind(git, change.base, check) : (check?.script ?? "");
  const project = { isNamedTest: await matcherFor(rules.tests, folder), commands };
  const mayWeaken = await matcherFor(rules.mayWeaken ?? [], worktree.folder);
  const files = changed.flatMap((file) => (mayWeaken(file.path) ? [] : withRole(file, project)));
  const wholeFiles = files.filter(({ section }) => !section).length;
  const allowed = all
    .filter((edit) => (isAllowed(edit.path) || mayWeaken(edit.path)) && !isAdded(edit))
    .map(({ path }) => path);
  return {
    flaws: [
      ...protectedFiles(edits, await matcherFor(rules.protect, folder)),
      ...installed,
      ...oversizeFiles(changed, rules.maxFileSize),
      ...disarming(changed, files),
    ],
    secrets: (await secretsInChange(core, worktree, change, env, changed)).flatMap(placesOfSecrets),
    project,
    files,
    hasCode: all.length > wholeFiles,
    allowedTests: allowed.filter((path) => isTestPath(path, project)),
  };
}

/** The check, with the scripts of package.json and the recipes of the Makefile beside it, as the base has them. */
async function commandsBehind(git: Git, base: string, { script, folder = "" }: ScratchCommand): Promise<string> {
  const [manifest = "", makefile = ""] = await Promise.all(
    ["package.json", "Makefile"].map((name) => git.textAt(base, join(folder, name))),
  );
  const recipes = /\bmake\b/.test(script) ? makefile : "";
  return [script, recipes, ...scriptsCalled(manifest, script).map(([, text]) => text)].join("\n");
}

/** No line is shown, since one that has a secret may have another beside it which is not known. */
function placesOfSecrets({ file: { path, text }, secrets }: FileWithSecrets): Flaw[] {
  const plain = text.replaceAll("\0", "");
  const lines = secrets.slice(0, 100).map((secret) => plain.slice(0, plain.indexOf(secret)).split("\n").length);
  const firsts = [...new Set(lines)].filter((line) => !lines.includes(line - 1)).sort((a, b) => a - b);
  return firsts.map((line) => ({
    path,
    line,
    what: "this adds a token, a key, or a value of a file such as .env; read it at run time instead",
  }));
}
