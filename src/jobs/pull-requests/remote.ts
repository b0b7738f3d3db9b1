// Fetching and pushing, with the user's own git settings, credentials and hooks.
import { BroodError, printable } from "../../lifecycle/index.js";
import type { Git } from "../../system/git.js";
import type { Target } from "./target.js";

/** What the remotes have now. */
export interface RemoteTips {
  base: string;
  /** By name, the job's branch and those of its tasks. */
  branches: Map<string, string>;
}

/** Sets a branch to `commit`, or without one deletes it, if it is still at `expected`. */
export type Update = { branch: string; commit?: string; expected?: string };

const SHOWN_LINES = 20;
/** The lease has failed here, or on the remote, if the other push came later still. */
const OVERTAKEN = /\(stale info\)|incorrect old value|cannot lock ref .* but expected/;
const UNREACHABLE =
  /Could not resolve|Failed to connect|Connection (?:refused|reset|timed out|closed)|Empty reply|hung up|error: (?:5\d\d|429)|HTTP (?:5\d\d|429)|Network is/i;

export function trackingRef({ remotes, base }: Target): string {
  return `refs/remotes/${remotes.base}/${base}`;
}

/** Brings the base and the job's branches from the remotes. No local branch moves. */
export async function fetchTips(target: Target): Promise<RemoteTips> {
  const { branch, base, remotes } = target;
  const own = [branch, `${branch}--*`];
  const isOne = remotes.base === remotes.push;
  const ofBase = await fetchFrom(target, remotes.base, isOne ? [base, ...own] : [base]);
  const tip = ofBase.get(base);
  if (tip) return { base: tip, branches: isOne ? ofBase : await fetchFrom(target, remotes.push, own) };
  throw new BroodError(
    "usage",
    `${remotes.base} has no branch ${base}. Push that first, or give --base BRANCH. Nothing was pushed.`,
  );
}

/** The tips as of the last fetch, for a dry run. */
export async function lastFetchedTips(target: Target): Promise<RemoteTips> {
  const { git, base } = target;
  const tip = (await git.commitAt(trackingRef(target))) ?? (await git.tipOf(base));
  if (tip) return { base: tip, branches: await trackedTips(git, target.remotes.push) };
  throw new BroodError("usage", `There is no branch ${base}. Fetch it, or give --base BRANCH.`);
}

/** Makes all the updates or none. Gives false if one of those branches has moved meanwhile. */
export async function push(target: Target, updates: Update[]): Promise<boolean> {
  if (updates.length === 0) return true;
  const leases = updates.map(({ branch, expected = "" }) => `--force-with-lease=refs/heads/${branch}:${expected}`);
  const refspecs = updates.map(({ branch, commit = "" }) => `${commit}:refs/heads/${branch}`);
  const flags = ["--porcelain", "--no-follow-tags", ...(updates[1] ? ["--atomic"] : []), ...leases];
  const { code, stdout, stderr } = await target.git.attemptAsUser(["push", ...flags, target.remotes.push, ...refspecs]);
  if (code === 0 || OVERTAKEN.test(stdout + stderr)) return code === 0;
  throw await failureOf(target, `git push to ${target.remotes.push}`, `${stdout}\n${stderr}`);
}

async function fetchFrom(target: Target, remote: string, patterns: string[]): Promise<Map<string, string>> {
  async function ask(command: string, ...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await target.git.attemptAsUser([command, ...args]);
    if (code === 0) return stdout;
    throw await failureOf(target, `git ${command} from ${remote}`, stderr);
  }
  const listing = await ask("ls-remote", remote, ...patterns.map((pattern) => `refs/heads/${pattern}`));
  const listed = [...listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(([, commit, name = ""]) => ({
    name,
    commit,
  }));
  const before = await trackedTips(target.git, remote);
  const moved = listed.filter(({ name, commit }) => before.get(name) !== commit);
  const refspecs = moved.map(({ name }) => `+refs/heads/${name}:refs/remotes/${remote}/${name}`);
  const flags = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-maintenance"];
  if (moved[0]) await ask("fetch", ...flags, remote, ...refspecs);
  const now = moved[0] ? await trackedTips(target.git, remote) : before;
  return new Map([...now].filter(([name]) => listed.some((each) => each.name === name)));
}

async function trackedTips(git: Git, remote: string): Promise<Map<string, string>> {
  const prefix = `refs/remotes/${remote}/`;
  const refs = (await git.run(["for-each-ref", "--format=%(objectname) %(refname)", prefix])).matchAll(/(\w+) (.+)/g);
  return new Map([...refs].map(([, commit = "", ref = ""]) => [ref.slice(prefix.length), commit]));
}

async function failureOf({ clear }: Target, what: string, output: string): Promise<BroodError> {
  const lines = (await clear(printable(output)))
    .replace(/(?<=:\/\/)[^\s/]*@/g, "")
    .trim()
    .split("\n");
  const shown = lines
    .filter((line) => line.trim() && line !== "Done")
    .slice(-SHOWN_LINES)
    .join("\n");
  const isPassing = UNREACHABLE.test(output) && !/error: 40[13]|denied/i.test(output);
  const wayOut = isPassing ? "Run this again later." : "Put that right, and run this again.";
  const needsPassword = /Username|Password|Authentication|denied \(/.test(output);
  return new BroodError(
    isPassing ? "unavailable" : "refused",
    `${what} failed:\n\n${shown}\n\n${needsPassword ? "Git cannot ask for a password here, so give it a credential helper or an SSH agent." : wayOut}`,
  );
}
