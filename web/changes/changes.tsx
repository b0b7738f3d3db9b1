import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";
import { counted } from "../../src/format.js";
import type { LineProgress } from "../../src/landing/index.js";
import { type Child, isLive } from "../../src/records.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { useAnswer } from "../daemon/polls.js";
import { Counts } from "../diff/diff-view.js";
import { ErrorMessage } from "../parts/action.js";
import { ReportText } from "../transcript/entry.js";
import { CommentedDiff } from "./comments.js";
import { MergeCard } from "./merge-card.js";

interface Props {
  standing: Standing;
  queue: LineProgress[];
}

/** A child's work as it is reviewed: what it says of it, the way to merge it, and its diff. */
export function Changes({ standing, queue }: Props): JSX.Element {
  const { child } = standing;
  const { id, run, state, worktree } = child;
  const report = useAnswer("show", { id }, `${run} ${state}`).answer?.report;
  const { text = "", review } = (!isLive(state) && report) || {};
  return (
    <section class="changes" aria-label="Changes">
      <ReportText text={text} />
      {review && (
        <p class="facts verbatim">
          {printable(`${review.agent} ${review.approved ? "approved" : "did not approve"} it. ${review.findings}`)}
        </p>
      )}
      <MergeCard key={run} standing={standing} queue={queue} />
      {worktree && <Work child={child} branch={worktree.branch} />}
    </section>
  );
}

function Work({ child, branch }: { child: Child; branch: string }): JSX.Element {
  const { id, run, state, waiting } = child;
  const [readings, setReadings] = useState(0);
  const { answer: diff, error } = useAnswer("diff", { id }, [run, state, waiting?.on, readings].join());
  if (!diff) return error ? <ErrorMessage message={error} /> : <p class="aside">Loading…</p>;
  return (
    <>
      <p class="extent">
        <b>{diff.files.length > 0 ? counted(diff.files.length, "file") : "No changes"}</b>
        <Counts files={diff.files} />
        <span class="facts">on {printable(branch)}</span>
        <button type="button" class="link" onClick={() => setReadings(readings + 1)}>
          Refresh
        </button>
      </p>
      {error && <ErrorMessage message={error} />}
      {diff.patch && <CommentedDiff child={id} patch={diff.patch} />}
    </>
  );
}
