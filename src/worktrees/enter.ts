import { existsSync, mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { abortable, fail, messageOf, printable, type Run, RunFailure, sanitize } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { withoutRepository } from "../system/git.js";
import { finishInterrupted } from "./change.js";
import { makeWorktree } from "./checkout.js";
import { removeIfUnchanged } from "./removal.js";
import { occupants, type Worktree, withLock, worktreeAround, worktreeOf } from "./worktree.js";

/** Removing installed packages takes a while. */
const RELEASE_LIMIT = 120_000;

const entered = new WeakSet<Run>();

/** Sees that the worktree a run works in is there, whether it is the run's own or that of a child above it. */
export async function enterWorktree(stores: Stores, run: Run, setUp: (made: Worktree) => Promise<void>): Promise<void> {
  const { life } = stores;
  const { id } = run.child;
  const { signal } = run.scope;
  const own = worktreeOf(stores, id);
  const worktree = own ?? worktreeAround(stores, life.child(id).spec.cwd);
  if (!worktree) return;
  leaveAtEnd(stores, run, worktree);
  run.env &&= withoutRepository(run.env);

  async function provide(now: Worktree): Promise<void> {
    const { path, branch, stage, disposable } = now;
    const { env = process.env } = run;
    signal.throwIfAborted();
    const isMissing = stage !== "ready" || !existsSync(path);
    if (isMissing || own) run.report({ worktree: { path, branch } });
    if (!isMissing) return finishInterrupted(stores, now, env);
    const warn = (warning: string): void => run.warn(sanitize(warning));
    await makeWorktree(stores, now, { env, signal, warn, setUp: async () => (disposable ? undefined : setUp(now)) });
  }
  await abortable(withLock(stores, worktree, provide), signal).catch((error: unknown) => {
    if (error instanceof RunFailure) throw error;
    const hint = "Put that right, then send a follow-up.";
    throw new RunFailure(fail("launch", `Could not make the worktree: ${messageOf(error)}`, hint));
  });
  const { spec } = life.child(id);
  const cwd = own ? resolve(own.path, own.folder) : spec.cwd;
  mkdirSync(cwd, { recursive: true });
  life.store.updateChild(id, { spec: { ...spec, cwd } });
  life.changes.announce("tree");
}

/** Has the run remove the worktree as it ends, if it is the last to leave and no work is there. */
export function leaveAtEnd(stores: Stores, run: Run, worktree: Worktree): void {
  if (!entered.has(run)) run.scope.defer(() => leave(stores, run, worktree), RELEASE_LIMIT);
  entered.add(run);
}

async function leave(stores: Stores, run: Run, worktree: Worktree): Promise<void> {
  const others = (): Run[] => occupants(stores, worktree).filter((other) => other !== run);
  const ending = others().filter(({ row, child }) => row.outcome && child.ancestors.includes(run.child.id));
  await Promise.all(ending.map(({ ended }) => ended));
  await withLock(stores, worktree, async (now) => {
    if (now.stage && others().length > 0) return;
    const { kept, warnings } = await removeIfUnchanged(stores, now, run.env ?? process.env);
    for (const warning of warnings) run.warn(printable(warning));
    if (!kept) run.report({ worktree: undefined });
  }).catch((error: unknown) => run.warn(`The worktree was kept, since ${sanitize(messageOf(error))}`));
}

/** What a child that works in a worktree is told. `original` is the top of the user's checkout. */
export function briefing({ path, branch, source }: Worktree, original: string): string {
  const others = source === original ? original : `${original} or ${source}`;
  return (
    `You work in a git worktree, ${path}, on the branch ${branch}. It is a copy of the user's checkout: a path below ` +
    `${others} means the same path below your worktree. Change files only in your worktree. The stash, ` +
    "the other branches, git's config and its hooks are shared with the user and with other agents, so leave them " +
    "alone, and stay on your branch. Your changes are collected whether or not you commit them, except for files " +
    "that git ignores and changes inside a submodule."
  );
}
