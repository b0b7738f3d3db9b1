import { BroodError, printable, someOf } from "../../lifecycle/index.js";
import type { BranchCommit } from "./branch-commit.js";
import { type Culprit, findCulprit } from "./culprit.js";
import { type Draft, landingsOf } from "./draft.js";
import { nameOf, type Replayed, replay } from "./replay.js";

const SHOWN_LINES = 20;

/** Replays the commits until they fit together and pass the check. A task that stands in the way is left for its author. */
export async function passingChain(draft: Draft): Promise<Replayed | undefined> {
  const { request, core, git, tip, base, drop, upstream, mending, mergeIn } = draft;
  const { site, terms, mustBeMerged } = request;
  const isLeftOut = ({ id, child = "" }: BranchCommit): boolean =>
    upstream.has(id) || mending.has(child) || drop.has(child);
  if (mustBeMerged && mergeIn) return undefined;
  for (;;) {
    let hasConflict = false;
    const replayed = await replay(git, draft, isLeftOut, (commit, files) => {
      hasConflict = true;
      if (!mustBeMerged) leaveForAuthor(draft, commit, `conflicts in ${printable(someOf(files, 5))}`);
    });
    const { chain } = replayed;
    if (mustBeMerged) return hasConflict || chain.length > 0 ? undefined : replayed;
    if (chain.some(({ of, isRevert }) => !isRevert && isLeftOut(of))) continue;
    if ((chain.at(-1)?.id ?? base) === tip || ((request.onto ?? request.behind) && chain.length === 0)) return replayed;

    const authors = chain.flatMap(({ of }) => (of.child && core.life.store.child(of.child)) || []);
    const culprit = await findCulprit({ ...site, authors: [...site.authors, ...authors] }, terms, base, chain);
    if (!culprit) return replayed;
    blame(draft, culprit);
  }
}

function blame(draft: Draft, { link, failure: { fault, output } }: Culprit): void {
  const { branch, check } = draft.request.terms;
  const shown = output.trim() && `\n\n${printable(output.trim().split("\n").slice(-SHOWN_LINES).join("\n"))}\n\n`;
  // A commit that has not changed was red before.
  if (link && !link.isRevert && link.id !== link.of.id) {
    leaveForAuthor(draft, link.of, "fails the check", shown);
    return;
  }
  const place = link?.isRevert
    ? `Without ${nameOf(link.of)}`
    : `On ${(link?.id ?? draft.base).slice(0, 8)}, which ${branch} would be built on`;
  const wayOut = link?.isRevert ? "Drop what needs that work too." : "Mend that first.";
  throw new BroodError("refused", `${place}, \`${check}\` ${fault}.${shown || " "}${branch} is as it was. ${wayOut}`);
}

/** Has a task's work, and that of the tasks which come after it, landed again later. Throws if it has no author. */
function leaveForAuthor(draft: Draft, commit: BranchCommit, fault: string, shown = ""): void {
  const { request, core, branch, base, commits, drop, mending } = draft;
  const isOnBranch = (child: string): boolean => landingsOf(core, child, branch, commits).some((each) => each.commit);
  if (!commit.child || !isOnBranch(commit.child)) {
    const cause = `${branch} cannot be rebuilt: the commit ${nameOf(commit)} ${fault} there, and has no agent to mend it.`;
    const wayOut = `Rebuild it yourself, with \`git rebase -i ${base.slice(0, 8)} ${branch}\`, and run this again.`;
    throw new BroodError("refused", `${cause}${shown || " "}Nothing has changed. ${wayOut}`);
  }
  for (const child of [commit.child, ...request.dependentsOf(commit.child).filter(isOnBranch)])
    if (!drop.has(child)) mending.add(child);
}
