// Whether a new child gets a worktree, and what that starts from.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Call, Core, Draft, SpawnRequest } from "../features/feature.js";
import { landedCommits } from "../landing/index.js";
import { BroodError, type ChildRow } from "../lifecycle/index.js";
import { Git } from "../system/git.js";
import { isInside } from "../system/paths.js";
import { leftBehind, type Origin, planWorktree, relocate, workAsOrigin } from "../worktrees/index.js";
import { originalOf, worktreeAround, worktreeOf } from "../worktrees/worktree.js";

type Request = SpawnRequest & { worktree?: boolean; merge?: boolean; base?: string; branch?: string };

/** Settles where the request works, and gives where its worktree starts if that is not the caller's last commit. */
export async function findOrigin(call: Call & Core, request: Request): Promise<Origin | undefined> {
  const place = placeOfParent(call, request);
  if (place && existsSync(place)) request.cwd = place;
  if (request.merge || request.onWorker || (request.remote ?? request.base ?? request.branch) !== undefined)
    request.worktree = true;
  if (request.base !== undefined) return originAtBase(call, request, request.base);
  return request.fork === undefined ? undefined : originOfFork(call, request, call.find(request.fork).spec.cwd);
}

export async function planOwnWorktree(call: Call & Core, draft: Draft<Request>, origin?: Origin): Promise<void> {
  const { request, agent, remote, cwd, env, spec, notes, keep } = draft;
  const isAsked = request.worktree || origin;
  const isWanted = (isAsked && !remote) || ((remote || agent.isolated) && (await Git.in(cwd, env).isInRepository()));
  if (!isWanted) {
    // The parent's worktree is not there now, and is made again for this child.
    spec.cwd = placeOfParent(call, request) ?? spec.cwd;
    return;
  }
  const plan = await planWorktree(call.home, cwd, env);
  const left = request.worktree && !origin ? await leftBehind(cwd, env) : [];
  notes.push(...(isAsked ? left : [`${agent.name} works in a worktree, made from the last commit.`]));
  // A start that is given holds, however far the branch that the work lands on moves meanwhile.
  keep({ worktree: { ...plan, branch: request.branch, ...(origin && { ...origin, follows: undefined }) } });
}

/** Where the parent that a request names works, if that is in a worktree and neither the request nor its caller is. */
function placeOfParent(call: Call & Core, { parent, cwd }: SpawnRequest): string | undefined {
  if (parent === undefined || cwd !== undefined) return undefined;
  const { id, spec } = call.find(parent);
  const own = worktreeOf(call, id);
  const place = own ? resolve(own.path, own.folder) : spec.cwd;
  const owner = worktreeAround(call, place)?.owner;
  return owner && owner !== worktreeAround(call, call.cwd)?.owner ? place : undefined;
}

/** The work in the worktree around `place` as it stands, committed or not, if there is any. */
async function originOfFork(call: Call & Core, request: Request, place: string): Promise<Origin | undefined> {
  const around = worktreeAround(call, place);
  if (!around) return undefined;
  const { env = process.env } = call;
  const worktree = await relocate(call, around, call.cwd, env);
  const { repository, source, folder, owner, path } = worktree;
  const cwd = resolve(call.cwd, request.cwd ?? ".");
  const isThere = worktreeAround(call, cwd)?.owner === owner;
  const isElsewhere = !isInside(originalOf(call, cwd), originalOf(call, path));
  // A child that is started in that worktree sees the work, and one that is sent to another project has no use for it.
  if ((isThere && !request.worktree) || (isElsewhere && request.cwd !== undefined)) return undefined;
  const origin = await workAsOrigin(call, worktree, cwd, env);
  if (origin && isElsewhere) request.cwd = originalOf(call, path);
  return origin && !isThere ? { repository, source, folder, ...origin } : origin;
}

/** What `base` names: a commit, or else a child. A child's name for its own branch means the child. */
async function originAtBase(call: Call & Core, request: Request, base: string): Promise<Origin | undefined> {
  const { env = process.env } = call;
  const cwd = resolve(call.cwd, request.cwd ?? ".");
  const git = Git.in(cwd, env);
  // The plan refuses that, and says why.
  if (!(await git.isInRepository())) return undefined;
  const commit = /^[-^]|\0/.test(base) ? undefined : await git.commitAt(base);
  const child = childNamed(call, base, commit !== undefined);
  const worktree = child && worktreeOf(call, child.id);
  if (commit && !(worktree?.stage && worktree.branch === base)) return { base: commit };
  if (!worktree) {
    const cause = child ? "is a child with no worktree of its own" : `names no commit in ${cwd}, and no child`;
    throw new BroodError("usage", `--base ${base} ${cause}. Give a branch, a commit, or a child that has a worktree.`);
  }
  const origin = (await workAsOrigin(call, await relocate(call, worktree, cwd, env), cwd, env)) ?? {
    base:
      (!worktree.landed && worktree.base) ||
      (landedCommits(call, worktree.owner).at(-1)?.commit ?? (await git.commitAt("HEAD"))),
    start: worktree.landed ? undefined : worktree.start,
  };
  if (origin.base && (await git.commitAt(origin.start?.files ?? origin.base))) return origin;
  throw new BroodError("usage", `The work of ${base} is not in this repository. Run this in ${worktree.source}.`);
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
