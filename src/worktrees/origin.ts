import { resolve } from "node:path";
import type { Call, SpawnRequest } from "../features/feature.js";
import { BroodError, type ChildRow, type Environment, type Lifecycle } from "../lifecycle/index.js";
import { Git } from "../system/git.js";
import { exclusively } from "../system/mutex.js";
import { isInside } from "../system/paths.js";
import { workIn } from "./changes.js";
import { isInRepository } from "./plan.js";
import { relocate } from "./relocate.js";
import {
  originalOf,
  rereadWorktree,
  type StoredWorktree,
  type Worktree,
  worktreeAround,
  worktreeOf,
} from "./worktree.js";

/** Where a worktree starts, in place of the caller's last commit. For a commit, that is `{ base }` alone. */
type Origin = Partial<Pick<StoredWorktree, "repository" | "source" | "folder" | "base" | "start" | "disposable">>;

const origins = new WeakMap<SpawnRequest, Origin>();

/** For `beforePlan`: gives the new child a worktree that starts from there. */
export function startFrom(request: SpawnRequest, origin: Origin): void {
  origins.set(request, origin);
}

/** The same, from the work in the worktree around `place` as it stands, committed or not, if there is any. */
export async function startFromWorkIn(
  life: Lifecycle,
  call: Call,
  request: SpawnRequest & { worktree?: boolean },
  place: string,
): Promise<void> {
  const around = worktreeAround(life, place);
  if (!around || origins.has(request)) return;
  const { env = process.env } = call;
  const worktree = await relocate(life, around, call.cwd, env);
  const { repository, source, folder, owner, path } = worktree;
  const cwd = resolve(call.cwd, request.cwd ?? ".");
  const isThere = worktreeAround(life, cwd)?.owner === owner;
  const isElsewhere = !isInside(originalOf(life, cwd), originalOf(life, path));
  // A child that is started in that worktree sees the work, and one that is sent to another project has no use for it.
  if ((isThere && !request.worktree) || (isElsewhere && request.cwd !== undefined)) return;
  const origin = await workAsOrigin(life, worktree, cwd, env);
  if (!origin) return;
  if (isElsewhere) request.cwd = originalOf(life, path);
  startFrom(request, isThere ? origin : { repository, source, folder, ...origin });
}

/** The same, from what `base` names: a commit, or else a child. A child's name for its own branch means the child. */
export async function startFromBase(life: Lifecycle, call: Call, request: SpawnRequest, base: string): Promise<void> {
  const { env = process.env } = call;
  const cwd = resolve(call.cwd, request.cwd ?? ".");
  // The plan refuses that, and says why.
  if (!isInRepository(cwd, env)) return;
  const git = Git.in(cwd, env);
  const commit = /^[-^]|\0/.test(base) ? undefined : await git.commitAt(base);
  const child = childNamed(call, base, commit !== undefined);
  const worktree = worktreeOf(child);
  if (commit && !(worktree?.stage && worktree.branch === base)) return startFrom(request, { base: commit });
  if (!child || !worktree) {
    const cause = child ? "is a child with no worktree of its own" : `names no commit in ${cwd}, and no child`;
    throw new BroodError("usage", `--base ${base} ${cause}. Give a branch, a commit, or a child that has a worktree.`);
  }
  const origin = (await workAsOrigin(life, await relocate(life, worktree, cwd, env), cwd, env)) ?? {
    base: worktree.base ?? landedAs(life, child) ?? (await git.commitAt("HEAD")),
    start: worktree.start,
  };
  if (!origin.base || !(await git.commitAt(origin.start?.files ?? origin.base)))
    throw new BroodError("usage", `The work of ${base} is not in this repository. Run this in ${worktree.source}.`);
  startFrom(request, origin);
}

export function originOf(request: SpawnRequest): Origin | undefined {
  return origins.get(request);
}

/** For a child that is started in `cwd`. Nothing, if the worktree has no work. */
async function workAsOrigin(
  life: Lifecycle,
  worktree: Worktree,
  cwd: string,
  env: Environment,
): Promise<Origin | undefined> {
  const work = await exclusively(worktree.path, () => workIn(life, rereadWorktree(life, worktree), env));
  if (!work) return undefined;
  const files = await Git.ofRepository(worktree.repository, env).scratchCommit(work.tree, work.head);
  // What is merged back into that same worktree must not bring its work a second time.
  if (worktreeAround(life, cwd)?.owner === worktree.owner) return { base: files };
  return { base: work.from, start: { head: work.head, files } };
}

/** A name that fits several children is an error, unless it is a commit's too. */
function childNamed(call: Call, name: string, isCommit: boolean): ChildRow | undefined {
  try {
    return call.find(name);
  } catch (error) {
    if (error instanceof BroodError && (isCommit || error.code === "not_found")) return undefined;
    throw error;
  }
}

/** The commit of its last merge. */
function landedAs({ store }: Lifecycle, { id, run }: ChildRow): string | undefined {
  const merges = Array.from({ length: run }, (_, at) => store.run(id, at + 1)?.extras?.merge);
  return merges.findLast((merge) => merge?.state === "merged")?.commit;
}
