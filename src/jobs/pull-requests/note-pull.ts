import { leaveToPerson } from "./follow/news.js";
import type { Pull } from "./forge/forge.js";
import { feedbackIn, type PullRow, saveFeedback, updatePullRow } from "./tables.js";
import type { Target } from "./target.js";

/** Stores what the forge says of a row's pull request. The feedback of one that has ended is over too. */
export function notePull(target: Target, row: PullRow, { number, url, state, head, base }: Pull): void {
  const { call } = target;
  const anew = row.pull && row.pull.number !== number && { rounds: undefined, notes: undefined };
  updatePullRow(call, row, {
    ...anew,
    ...(state !== "open" && { notes: undefined }),
    pull: { number, url, state, head },
    base,
  });
  if (state === "open") return;
  const unfinished = (["new", "mending", "mended", "decided"] as const).flatMap((stage) =>
    feedbackIn(call, row.job, stage),
  );
  for (const feedback of unfinished.filter(({ pull }) => pull === number)) {
    saveFeedback(call, { ...feedback, state: "over" });
    if (state === "closed" || feedback.state === "decided") continue;
    const wayOn = feedback.state === "new" ? "" : " Once the mend has landed, `brood pr` opens a pull request for it.";
    leaveToPerson(target, row, `${url} was merged without a mend for ${feedback.about}.${wayOn}`);
  }
}
