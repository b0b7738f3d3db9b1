import { resolve } from "node:path";
import { Git } from "../../agents/process/git.js";
import { exclusively } from "../../agents/process/mutex.js";
import type { Lifecycle } from "../../lifecycle/index.js";
import type { Call, SpawnRequest } from "../feature.js";
import { workIn } from "./changes.js";
import { relocate } from "./relocate.js";
import { originalOf, reread, type Stored, worktreeAround } from "./worktree.js";

/** Where a worktree starts, in place of the caller's last commit. For a commit, that is `{ base }` alone. */
export type Origin = Partial<Pick<Stored, "repository" | "source" | "folder" | "base" | "start" | "disposable">>;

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
  if (!around) return;
  const { env = process.env } = call;
  const worktree = await relocate(life, around, call.cwd, env);
  const { repository, source, folder, owner, path } = worktree;
  const cwd = resolve(call.cwd, request.cwd ?? ".");
  const isThere = worktreeAround(life, cwd)?.owner === owner;
  const isElsewhere = !`${originalOf(life, cwd)}/`.startsWith(`${originalOf(life, path)}/`);
  // A child that is started in that worktree sees the work, and one that is sent to another project has no use for it.
  if ((isThere && !request.worktree) || (isElsewhere && request.cwd !== undefined)) return;
  const work = await exclusively(path, () => workIn(life, reread(life, worktree), env));
  if (!work) return;
  const files = await Git.ofRepository(repository, env).scratchCommit(work.tree, work.head);
  if (isElsewhere) request.cwd = originalOf(life, path);
  const start = { head: work.head, files };
  // What is merged back into that same worktree must not bring its work a second time.
  startFrom(request, isThere ? { base: files } : { repository, source, folder, base: work.from, start });
}

export function originOf(request: SpawnRequest): Origin | undefined {
  return origins.get(request);
}
