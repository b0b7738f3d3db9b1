import { type Delivery, frameWith, type Report } from "./lifecycle/index.js";
import { isLeft, reasonOf } from "./records.js";

/** A report or message as a model reads it, with what has become of the child's work. */
export function frame(delivery: Delivery): string {
  return frameWith(delivery, delivery.type === "report" ? [aboutReview(delivery), aboutWork(delivery)] : []);
}

function aboutReview({ review }: Report): string {
  if (!review) return "";
  const verdict = review.approved ? "approved" : "did not approve";
  return `Its reviewer, ${review.agent}, ${verdict} it (reviews: ${review.rounds}).`;
}

function aboutWork({ child, worktree, merge, outcome, next = `brood merge ${child}` }: Report): string {
  if (merge?.state === "merged") return `Its changes were merged into ${merge.branch ?? "HEAD"}, as ${merge.commit}.`;
  if (outcome === "blocked" && merge)
    return `Its task is blocked, and nothing of it has landed. Its own words: ${JSON.stringify(reasonOf(merge))}`;
  if (!worktree) return "";
  const where =
    `Its changes are not in your directory, but in the worktree ${worktree.path} (branch ${worktree.branch}). ` +
    `\`brood diff ${child}\` shows them, and \`${next}\` goes on from there.`;
  return merge && isLeft(merge) ? `${reasonOf(merge)}\n${where}` : where;
}
