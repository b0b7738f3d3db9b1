import { existsSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { changeOptions, optionsOf } from "../features/feature.js";
import type { ChildRow, Lifecycle, Run } from "../lifecycle/index.js";
import { isInside } from "../system/paths.js";

export interface WorktreeOptions {
  /** As it was planned. A map plans a row again when it resumes it. */
  worktree?: StoredWorktree;
  /** As it stands since it was first made, which outranks any plan. */
  worktreeMade?: StoredWorktree;
}

export interface StoredWorktree {
  /** The home's folder of worktrees. */
  shelf: string;
  /** The git directory that all checkouts of the repository share. */
  repository: string;
  /** The top of the checkout that it is made from, and merged into. */
  source: string;
  /** Where the child works, from the top. */
  folder: string;
  /** The commit that it starts from. Absent after a merge: the next one starts from the source as it is then. */
  base?: string;
  /** The name that its branch was given. A branch of that name is its own only while it has a `stage`. */
  branch?: string;
  /** A branch whose tip it starts from in place of `base`, if that branch is there when it is made. */
  follows?: string;
  /** Where it is being brought, for as long as that is not done: its files as they were, and its next commit and files. */
  catchingUp?: { before: string; head: string; tree: string; kept: string[] };
  /** Work that it has from the start, on top of `base`: a last commit, and a commit of the files as they stood. */
  start?: { head: string; files: string };
  /** It is only for looking at: it gets no setup, and goes when its run ends, whatever is in it. */
  disposable?: boolean;
  /** Absent when there is none. An `unready` one is half made or half removed, and its folder holds no work. */
  stage?: "unready" | "ready";
  /** A commit of what was copied in and what the setup did, if git can see any of that. */
  furnished?: string;
}

/** To hold a worktree's lock is to run within `exclusively(worktree.path, …)`. */
export interface Worktree extends StoredWorktree {
  owner: string;
  path: string;
  branch: string;
}

export function worktreeOf(child: ChildRow | undefined): Worktree | undefined {
  const stored = child && storedOf(child);
  return (
    stored && {
      ...stored,
      owner: child.id,
      path: join(stored.shelf, child.id),
      branch: stored.branch ?? `brood/${child.id}`,
    }
  );
}

/** Whether a branch of its name, if there is one, is its own to move and delete. */
export function ownsBranch({ stage, branch, owner }: Worktree): boolean {
  return stage !== undefined || branch === `brood/${owner}`;
}

/** As it is now, which may differ after any await. */
export function rereadWorktree(life: Lifecycle, { owner }: Worktree): Worktree {
  return worktreeOf(life.child(owner)) as Worktree;
}

/** Resolves once it is stored, so that what is on disk is never ahead of what a restart knows. */
export async function updateWorktree(
  life: Lifecycle,
  { owner }: Worktree,
  changes: Partial<StoredWorktree>,
): Promise<void> {
  const stored = storedOf(life.child(owner)) as StoredWorktree;
  changeOptions<WorktreeOptions>(life, owner, { worktreeMade: { ...stored, ...changes } });
  await life.store.saved();
}

/** The child's worktree that a directory is in. */
export function worktreeAround(life: Lifecycle, directory: string): Worktree | undefined {
  return [...directory.matchAll(/\/worktrees\/([\da-f]{8})(?=\/|$)/g)]
    .map(([, id = ""]) => worktreeOf(life.store.child(id)))
    .findLast((worktree) => worktree && isInside(directory, worktree.path));
}

/** The user's own directory that this one is a copy of, or else itself. A child can edit the copy's settings. */
export function originalOf(life: Lifecycle, directory: string): string {
  const around = worktreeAround(life, directory);
  return around ? originalOf(life, join(around.source, relative(around.path, directory))) : directory;
}

/** Its source, or if that was a worktree that has been removed, the source of that. */
export function sourceOf(life: Lifecycle, { source }: Worktree): string {
  const around = worktreeAround(life, source);
  return around && !(around.stage === "ready" && existsSync(source)) ? sourceOf(life, around) : source;
}

/** What is in the home's folder of worktrees. Each is named after its owner, so no child has to be read. */
export function worktreeNames(home: string): string[] {
  const folder = join(home, "worktrees");
  return existsSync(folder) ? readdirSync(folder) : [];
}

/** The live runs that work in it, or are about to. */
export function occupants(life: Lifecycle, worktree: Pick<Worktree, "owner" | "path">): Run[] {
  return [...life.live.values()].filter(
    ({ child: { id } }) => id === worktree.owner || isInside(life.child(id).spec.cwd, worktree.path),
  );
}

function storedOf(child: ChildRow): StoredWorktree | undefined {
  const { worktree, worktreeMade } = optionsOf<WorktreeOptions>(child);
  return worktreeMade ?? worktree;
}
