// A branch that broodkit made says so in its reflog. A branch of the same name that a person makes has a new reflog.
import type { Git } from "../../system/git.js";

/** Where such a branch was last begun. */
export interface BranchStart {
  /** The full name of the branch that it follows, or HEAD if it began on none. */
  origin: string;
  base: string;
}

/** The entry of the reflog for a branch that is made or rebuilt. */
export function reflogEntryFor({ origin, base }: BranchStart): string {
  return `brood: on ${origin} at ${base}`;
}

/** Gives nothing for a branch that is a person's own. One that a person has renamed or copied is theirs. */
export async function startOfOwnBranch(git: Git, branch: string): Promise<BranchStart | undefined> {
  const steps = await git.reflog(`refs/heads/${branch}`);
  const last = steps.find(({ subject }) => /^(?:brood: on |Branch: (?:renamed|copied) )/i.test(subject));
  const [, origin, base] = /^brood: on (\S+) at (\w+)/.exec(last?.subject ?? "") ?? [];
  return origin && base ? { origin, base } : undefined;
}

/** The tip of the branch that this one follows, unless there is none. */
export async function originNow(git: Git, { origin }: BranchStart): Promise<BranchStart | undefined> {
  const base = origin === "HEAD" ? undefined : await git.commitAt(origin);
  return base === undefined ? undefined : { origin, base };
}
