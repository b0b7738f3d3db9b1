// Where a job's pull requests go: its branch, their base, the remotes and the forge.
import type { Call, Core } from "../../features/feature.js";
import { landedCommits, secretsCleaner, startOfOwnBranch, type Terms, termsOf } from "../../landing/index.js";
import { BroodError, type ChildRow, type Environment, someOf } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import { redact, withoutForgeTokens } from "../../system/secrets.js";
import { relocate, requireBranchName, requireWorktree, type Worktree } from "../../worktrees/index.js";
import type { JobRow } from "../jobs.js";
import { childrenOf } from "../tasks.js";
import { Forge } from "./forge/forge.js";
import { type Location, locateForge } from "./forge/locate.js";
import { openRowsOf } from "./tables.js";

export interface Target {
  /** The caller's, less the forge's token. Agents and checks are started with this. */
  call: Call & Core;
  job: JobRow;
  /** In the user's checkout, with their whole environment. */
  git: Git;
  branch: string;
  base: string;
  remotes: { base: string; push: string };
  location?: Location;
  /** There is none in a dry run, or without a `location`. */
  forge?: Forge;
  /** A child of the job, whose worktree and terms stand for all. */
  author: ChildRow;
  worktree: Worktree;
  terms: Terms;
  /** Takes every secret out of a text. */
  clear(text: string): Promise<string>;
}

type Wanted = { base?: string; dryRun?: boolean };

/** Throws if no pull request could be opened. It changes nothing. */
export async function openTarget(given: Call & Core, job: JobRow, wanted: Wanted = {}): Promise<Target> {
  const [{ life, signal }, { env = process.env }] = [given, given.actor()];
  const children = childrenOf(given, job);
  const [open] = openRowsOf(given, job.id);
  const author =
    children.findLast(({ id }) => landedCommits(given, id).length > 0) ??
    (open && children.findLast(({ id }) => termsOf(given, id)));
  if (!author)
    throw new BroodError(
      "refused",
      `No task of the job ${job.name} has landed, so nothing was pushed. \`brood status\` says why.`,
    );
  const branch = (landedCommits(given, author.id).at(-1) ?? termsOf(given, author.id))?.branch ?? "";
  const worktree = await relocate(given, requireWorktree(given, author.id), job.project, env);
  const git = Git.in(job.project, env, signal);
  if (!(await git.tipOf(branch)))
    throw new BroodError(
      "refused",
      `The branch ${branch} is gone, so nothing was pushed. The next task to land makes it anew.`,
    );

  if (wanted.base !== undefined) requireBranchName(wanted.base);
  const names = (await git.run(["remote"])).split("\n").filter(Boolean);
  const origin = await originOf(git, branch, names);
  const known = wanted.base ?? open?.base ?? origin.branch ?? worktree.beganOn;
  const remotes = await remotesOf(git, names, branch, origin.remote, known);
  const settings = given.settings(job.project, env);
  const location = await locateForge(git, remotes, settings.forge);
  const forge = location && !wanted.dryRun ? await Forge.open(location, env, life.clock, signal) : undefined;
  const base = known ?? forge?.defaultBranch;
  if (base === undefined) throw new BroodError("usage", `${branch} began on no branch. Give --base BRANCH.`);

  const clear = await secretsCleaner(given, worktree, env);
  return {
    call: withEnvironment(given, withoutForgeTokens(env, settings.sandbox.env, forge?.token)),
    ...{ job, git, branch, base, remotes, location, forge, author, worktree },
    terms: { ...termsOf(given, author.id), branch },
    clear: (text) => clear(redact(text, forge ? [forge.token] : [])),
  };
}

/** The branch that the job's follows, which may be a remote's. */
async function originOf(git: Git, branch: string, remotes: string[]): Promise<{ branch?: string; remote?: string }> {
  const { origin = "" } = (await startOfOwnBranch(git, branch)) ?? {};
  const remote = remotes.find((name) => origin.startsWith(`refs/remotes/${name}/`));
  const prefix = remote === undefined ? "refs/heads/" : `refs/remotes/${remote}/`;
  return { branch: origin.startsWith(prefix) ? origin.slice(prefix.length) : undefined, remote };
}

/** The remote that the base is pulled from, and the one that git would push the branch to. */
async function remotesOf(
  git: Git,
  names: string[],
  branch: string,
  followed: string | undefined,
  base = "",
): Promise<Target["remotes"]> {
  const setting = (key: string): Promise<string | undefined> => git.ask(["config", key]);
  const first = (...some: (string | undefined)[]): string | undefined =>
    some.find((name) => names.includes(name ?? ""));
  const ofBase = first(followed, base && (await setting(`branch.${base}.remote`)), "origin", names[1] ? "" : names[0]);
  if (ofBase === undefined) {
    const cause = names[0]
      ? `It is not clear which of ${someOf(names, 5)} is meant. Name it with \`git config branch.${base}.remote NAME\`.`
      : "This repository has no remote. Add one with `git remote add origin URL`.";
    throw new BroodError("usage", `${cause} Nothing was pushed.`);
  }
  const keys = [`branch.${branch}.pushRemote`, "remote.pushDefault", `branch.${branch}.remote`];
  return { base: ofBase, push: first(...(await Promise.all(keys.map(setting)))) ?? ofBase };
}

function withEnvironment(call: Call & Core, env: Environment): Call & Core {
  return Object.assign(Object.create(call), { env, actor: () => ({ ...call.actor(), env }) });
}
