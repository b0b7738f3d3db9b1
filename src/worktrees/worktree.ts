import { existsSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { z } from "zod";
import { BroodError, type ChildRow, type Run } from "../lifecycle/index.js";
import { ChildTable, type Stores } from "../store/child-table.js";
import { exclusively } from "../system/mutex.js";
import { isInside } from "../system/paths.js";

/** What a child's worktree is to be made from. It is stored among what the child was asked for. */
export interface WorktreePlan {
  /** The folder of the home that holds all worktrees. */
  container: string;
  /** The git directory that all checkouts of the repository share. */
  repository: string;
  /** The top of the checkout that the worktree is made from. */
  source: string;
  /** Where the child works, from the top. */
  folder: string;
  /** The branch that the source was on. */
  beganOn?: string;
  /** The commit that the worktree starts from. It is absent once the work has landed and the worktree is gone. */
  base?: string;
  /** The name that its branch was given. A branch of that name is its own only while it has a `stage`. */
  branch?: string;
  /** A branch whose tip it starts from in place of `base`, if that branch is there when the worktree is made. */
  follows?: string;
  /** Work that it has from the start, on top of `base`: a last commit, and a commit of the files as they stood. */
  start?: { head: string; files: string };
  /** The plan that its task is from, from the top. What the child does to that is no part of its work. */
  plan?: { path: string; isFolder: boolean };
  /** The worktree is only for looking at: it gets no setup, and goes when its run ends, whatever is in it. */
  disposable?: boolean;
}

/** A worktree from the first time that it is made. This outranks any later plan. */
interface WorktreeRow extends WorktreePlan {
  /** Absent while there is none on disk. An `unready` one is half made or half removed, and its folder holds no work. */
  stage?: "unready" | "ready";
  /** It was made ahead of need, and no agent has been in it yet. */
  isAhead?: boolean;
  /** Work that had landed and was taken off its branch. Until it is `ready`, the worktree is only its branch, which has that. */
  unlanded?: { base: string; tree: string; files: string; head: string; message?: string };
  /** A commit of what was copied in and what the setup did, if git can see any of that. */
  setupCommit?: string;
  /** An unfinished catching up: the files as they were, the next commit and files, and the paths that stay. */
  catchingUp?: { before: string; head: string; tree: string; kept: string[] };
  /** The files that a catching up left in conflict, each with its object then, and the run that was told of them. */
  conflicts?: { objects: Record<string, string>; run: number };
  /** Its parent has chosen not to merge its work. */
  isSetAside?: boolean;
  /** The tree of its files from before a gate began to run in it, until they have been put back. */
  restoreTo?: string;
  /** The change of this worktree that has landed. Only what differs from it is still work. */
  landed?: { base: string; head: string; tree: string };
}

export interface Worktree extends WorktreeRow {
  owner: string;
  path: string;
  branch: string;
}

const paths = { container: z.string(), repository: z.string(), source: z.string(), folder: z.string() };
export const WORKTREES = new ChildTable<WorktreeRow>("worktrees", z.object(paths));

export function worktreePlanOf({ spec }: Pick<ChildRow, "spec">): WorktreePlan | undefined {
  return (spec.options as { worktree?: WorktreePlan }).worktree;
}

/** A child's own worktree, whether or not that is on disk now. */
export function worktreeOf(stores: Stores, id: string): Worktree | undefined {
  const row = rowOf(stores, id);
  return row && { ...row, owner: id, path: join(row.container, id), branch: row.branch ?? `brood/${id}` };
}

export function requireWorktree(stores: Stores, id: string): Worktree {
  const worktree = worktreeOf(stores, id);
  if (worktree) return worktree;
  const { damaged, name = id, spec } = stores.life.child(id);
  if (damaged) {
    const advice = `If it has work, that is in worktrees/${id} of the home, or on the branch brood/${id}.`;
    throw new BroodError("refused", `The record of ${id} is damaged. ${advice} Take it with git.`);
  }
  const owner = worktreeAround(stores, spec.cwd)?.owner;
  const where = owner ? `that of ${owner}` : `${spec.cwd} itself. Start a child with --worktree to give it one`;
  throw new BroodError("usage", `${name} has no worktree of its own: it works in ${where}.`);
}

/** Holds a worktree's lock, and gives `use` the worktree as it stands by then. */
export function withLock<Value>(stores: Stores, of: Worktree, use: (now: Worktree) => Promise<Value>): Promise<Value> {
  return exclusively(of.path, () => use(requireWorktree(stores, of.owner)));
}

/** Whether a branch of the worktree's name, if there is one, is its own to move and delete. */
export function ownsBranch({ stage, branch, owner }: Worktree): boolean {
  return stage !== undefined || branch === `brood/${owner}`;
}

export function updateWorktree(stores: Stores, owner: string, changes: Partial<WorktreeRow>): void {
  const row = rowOf(stores, owner);
  if (row) WORKTREES.set(stores, owner, { ...row, ...changes });
}

/** Resolves once the update is stored, so that what is on disk is never ahead of what a restart knows. */
export async function saveWorktree(stores: Stores, { owner }: Worktree, changes: Partial<WorktreeRow>): Promise<void> {
  updateWorktree(stores, owner, changes);
  await stores.database.saved();
}

/** The child's worktree that a directory is in. */
export function worktreeAround(stores: Stores, directory: string): Worktree | undefined {
  return [...directory.matchAll(/\/worktrees\/([\da-f]{8})(?=\/|$)/g)]
    .map(([, id = ""]) => worktreeOf(stores, id))
    .findLast((worktree) => worktree && isInside(directory, worktree.path));
}

/** The user's own checkout that a worktree comes from, through any other worktrees between. */
export function usersCheckoutOf(stores: Stores, worktree: WorktreePlan): string {
  return originalOf(stores, sourceOf(stores, worktree));
}

/** The user's own directory that this one is a copy of, or else itself. A child can edit the copy's settings. */
export function originalOf(stores: Stores, directory: string): string {
  const around = worktreeAround(stores, directory);
  return around ? originalOf(stores, join(around.source, relative(around.path, directory))) : directory;
}

/** A worktree's source. If that has been removed, it is the source of that, or else the repository's main checkout. */
export function sourceOf(stores: Stores, { source, repository }: WorktreePlan): string {
  const around = worktreeAround(stores, source);
  if (around) return around.stage === "ready" && existsSync(source) ? source : sourceOf(stores, around);
  if (existsSync(join(source, ".git")) || !existsSync(repository)) return source;
  return basename(repository) === ".git" ? dirname(repository) : repository;
}

/** The children whose worktrees are on disk. */
export function worktreeOwners({ database }: Stores): string[] {
  const sql = "SELECT child FROM worktrees WHERE CASE WHEN json_valid(body) THEN body ->> '$.stage' END NOT NULL";
  return database.all<{ child: string }>(sql).map(({ child }) => child);
}

/** Where each run began. A run leaves that directory only for its own worktree. */
const directories = new WeakMap<Run, string>();

/** The live runs that work in a worktree, or are about to. */
export function occupants({ life }: Stores, { owner, path }: Pick<Worktree, "owner" | "path">): Run[] {
  return [...life.live.values()].filter((run) => {
    const cwd = directories.get(run) ?? life.child(run.child.id).spec.cwd;
    directories.set(run, cwd);
    return run.child.id === owner || (cwd.includes(owner) && isInside(cwd, path));
  });
}

function rowOf(stores: Stores, id: string): WorktreeRow | undefined {
  const child = stores.life.store.child(id);
  const plan = child && worktreePlanOf(child);
  return plan && (WORKTREES.get(stores, id) ?? plan);
}
