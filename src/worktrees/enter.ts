import { existsSync, mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { abortable, fail, messageOf, printable, type Run, RunFailure, sanitize } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { Git, withoutRepository } from "../system/git.js";
import { bringUpToBranch, inputsOf } from "./ahead.js";
import { finishInterrupted } from "./change.js";
import { makeWorktree } from "./checkout.js";
import { removeIfUnchanged } from "./removal.js";
import { isCheckoutInput, watchSetup } from "./setup-inputs.js";
import {
  occupants,
  requireWorktree,
  updateWorktree,
  type Worktree,
  withLock,
  worktreeAround,
  worktreeOf,
} from "./worktree.js";

/** Removing installed packages takes a while. */
const RELEASE_LIMIT = 120_000;

const entered = new WeakSet<Run>();

/** A worktree's `worktree.setup`, if it has one. `run` throws if that fails. */
export type SetupOf = (worktree: Worktree) => { script: string; run(): Promise<void> } | undefined;

/** Sees that the worktree a run works in is there, whether it is the run's own or that of a child above it. */
export async function enterWorktree(stores: Stores, run: Run, setupOf: SetupOf): Promise<void> {
  const { life } = stores;
  const { id } = run.child;
  const { signal } = run.scope;
  const own = worktreeOf(stores, id);
  const worktree = own ?? worktreeAround(stores, life.child(id).spec.cwd);
  if (!worktree) return;
  leaveAtEnd(stores, run, worktree);
  run.env &&= withoutRepository(run.env);

  async function provide(found: Worktree): Promise<void> {
    if (found.isAhead && !signal.aborted) await bringUpToBranch(stores, run, found);
    const now = requireWorktree(stores, found.owner);
    const { path, branch, stage, disposable } = now;
    const { env = process.env } = run;
    signal.throwIfAborted();
    const isMissing = stage !== "ready" || !existsSync(path);
    if (isMissing || own) run.report({ worktree: { path, branch } });
    if (!isMissing) return finishInterrupted(stores, now, env);
    await make(stores, run, now, async () => {
      const setup = disposable ? undefined : setupOf(now);
      if (setup) await run.during({ on: "setup" }, setup.run);
    });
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

/** Begins to make the worktree of a run that waits for a slot. If that fails, the run tries again when it has one. */
export function prepareWorktree(stores: Stores, run: Run, setupOf: SetupOf): void {
  const worktree = worktreeOf(stores, run.child.id);
  if (!run.env || entered.has(run) || !worktree?.follows || worktree.stage || worktree.start) return;
  leaveAtEnd(stores, run, worktree);
  const env = withoutRepository(run.env);
  const git = Git.atTop(worktree.path, env, run.scope.signal);
  run.env = env;

  async function setUp(now: Worktree): Promise<void> {
    const setup = setupOf(now);
    inputsOf.set(run, setup ? await watchSetup(now.path, git, setup.script, setup.run) : isCheckoutInput);
  }
  async function makeAhead(now: Worktree): Promise<void> {
    // An unused worktree is thrown away with its branch, so that must hold no earlier work.
    if (now.stage || (await Git.ofRepository(now.repository, env).tipOf(now.branch))) return;
    updateWorktree(stores, now.owner, { isAhead: true });
    await make(stores, run, now, () => setUp(now));
  }
  void Promise.allSettled([withLock(stores, worktree, makeAhead)]);
}

function make(stores: Stores, run: Run, worktree: Worktree, setUp: () => Promise<void>): Promise<void> {
  const { env = process.env, scope } = run;
  return makeWorktree(stores, worktree, { env, signal: scope.signal, warn: (text) => run.warn(sanitize(text)), setUp });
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
    const { env = process.env } = run;
    // Git reads a file anew each time until the index is younger than that, and work that has not landed is read often.
    if (now.stage === "ready" && !now.landed && !now.disposable) await Git.atTop(now.path, env).refreshIndex();
    const { kept, warnings } = await removeIfUnchanged(stores, now, env);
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
