// What is to be pushed for one pull request, and the rule that nobody's commit is pushed over.
import { printable, someOf } from "../../lifecycle/index.js";
import type { Git } from "../../system/git.js";
import { type Commit, commitsNamed } from "../../system/git-history.js";
import type { PullRow, Push } from "./tables.js";

export type Proposal = { row: PullRow; push: Push };

export interface Proposals {
  proposals: Proposal[];
  notes: string[];
  /** Why some tasks are not in a pull request as they stand now. */
  leftOut: string[];
}

/** The commits that only the remote's `tip` has: broodkit never pushed them, and none of the `known` commits has them. */
export async function othersCommits(git: Git, row: PullRow, tip: string, known: string[]): Promise<Commit[]> {
  const merged = row.pull?.state === "merged" ? row.pull.head : undefined;
  const ours = row.isShared && !row.isWhole ? undefined : row.pushed?.commit;
  const excluded = [...known, merged, ours].flatMap((commit) => (commit ? `^${commit}` : []));
  const listing = await git.run(
    ["rev-list", "--reverse", "--ignore-missing", "--stdin"],
    `${[tip, ...excluded].join("\n")}\n`,
  );
  return commitsNamed(git, listing.split("\n").filter(Boolean));
}

/** "1a2b3c4d by Name". */
export function namesOf(commits: Commit[]): string {
  return printable(
    someOf(
      commits.map(({ id, author }) => `${id.slice(0, 8)} by ${author.GIT_AUTHOR_NAME}`),
      5,
    ),
  );
}
