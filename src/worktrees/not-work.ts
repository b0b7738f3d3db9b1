// What a worktree holds that is no part of the child's change, whatever the child has done to .gitignore or the index.
import { basename, dirname } from "node:path";
import { type Git, MODES } from "../system/git.js";
import { givenFiles } from "./ignored.js";
import type { Worktree } from "./worktree.js";

/** For npm and its kin, Cargo and Python's venv: a file that only that tool writes, and what it fills beside that. */
const INSTALLERS = [
  {
    marker: /^((?:.*\/)?node_modules\/)\.(?:package-lock\.json|modules\.yaml|yarn-integrity|yarn-state\.yml)$/,
    fills: /^/,
  },
  { marker: /^(.+\/)\.rustc_info\.json$/, fills: /^/ },
  {
    marker: /^(.+\/)bin\/(?:Activate\.ps1|activate_this\.py)$/,
    fills: /^(?:pyvenv\.cfg$|CACHEDIR\.TAG$|lib64$|(?:bin|lib|lib64|include|share)\/)/,
  },
];

/**
 * The tree of the staged `files`, less what was copied in or installed, any edit to its plan, and less each edit of the setup's that the
 * child has left as it was. Those paths are as `base` has them.
 */
export async function workIn(worktree: Worktree, staging: Git, files: string, base: string): Promise<string> {
  const { setupCommit, start } = worktree;
  // A worktree may have begun with more than its base, unless it has caught up with a later one since.
  const began = setupCommit ? `${setupCommit}^` : (start?.files ?? base);
  const reference = began === base || (await staging.isAncestor(base, began)) ? began : base;
  const edits = await staging.edits(reference, files);
  const added = edits.flatMap(({ path, before }) => (before.mode === MODES.missing ? path : []));
  const left = new Set([
    ...(setupCommit ? await untouchedSetup(staging, setupCommit, files) : []),
    ...(added.length > 0 ? [...givenFiles(worktree, added), ...installed(added)] : []),
  ]);
  const undone = edits.filter((edit) => left.has(edit.path) || isOfPlan(edit.path, worktree));
  if (undone.length === 0) return files;
  await staging.stage(undone.map(({ path, before }) => [path, before]));
  return staging.run(["write-tree"]);
}

async function untouchedSetup(git: Git, setupCommit: string, files: string): Promise<string[]> {
  const touched = new Set(await git.changedPaths(setupCommit, files));
  return (await git.changedPaths(`${setupCommit}^`, setupCommit)).filter((path) => !touched.has(path));
}

function isOfPlan(path: string, { plan }: Worktree): boolean {
  if (!plan?.isFolder) return path === plan?.path;
  return dirname(path) === plan.path && /\.(?:md|markdown)$/i.test(path) && !/^readme\./i.test(basename(path));
}

function installed(added: string[]): string[] {
  return INSTALLERS.flatMap(({ marker, fills }) => {
    const folders = added.flatMap((path) => marker.exec(path)?.[1] ?? []);
    return added.filter((path) => folders.some((top) => path.startsWith(top) && fills.test(path.slice(top.length))));
  });
}
