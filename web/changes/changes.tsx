import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { counted } from "../../src/format.js";
import type { LineProgress } from "../../src/landing/index.js";
import { isLive, type Verdict } from "../../src/records.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { useAnswer } from "../daemon/polls.js";
import { Counts, DiffView } from "../diff/diff-view.js";
import { ErrorMessage } from "../parts/action.js";
import { Icon } from "../parts/icon.js";
import { joinWithDots } from "../parts/labels.js";
import { VerdictMark } from "../parts/mark.js";
import { RENEWAL_MS, shownTrees } from "../results/previews.js";
import { Output } from "../transcript/code.js";
import { ReportText } from "../transcript/entry.js";
import { CommentedDiff } from "./comments.js";
import { OutcomeCard } from "./outcome-card.js";

interface Props {
  standing: Standing;
  queue: LineProgress[];
}

/** A child's work as it is reviewed, landed or not: where it stands, what it and each gate say of it, and its diff. */
export function Changes({ standing, queue }: Props): JSX.Element {
  const { child, outcome, step, reason, output, terms } = standing;
  const { id, run, state, waiting, worktree } = child;
  const [readings, setReadings] = useState(0);
  const version = [run, state, waiting?.on, outcome, step, reason, worktree?.path, readings].join();
  const shown = useAnswer("show", { id }, version).answer;
  const { answer: preview, error } = useAnswer("preview", { id }, version, worktree && RENEWAL_MS);
  const { text = "", review } = (!isLive(state) && shown?.report) || {};
  const first = useRef<string>(undefined);
  first.current ??= preview?.tree;
  if (preview) shownTrees.set(`${id} ${run}`, preview.tree);
  const hasMovedOn = preview?.tree !== undefined && preview.tree !== first.current;

  return (
    <section class="changes" aria-label="Changes">
      <OutcomeCard
        standing={standing}
        preview={preview}
        queue={queue}
        onAnswer={() => setReadings((count) => count + 1)}
      />
      {hasMovedOn && (
        <p class="banner" role="alert">
          The change has moved on since you opened it. This is the new one.
        </p>
      )}
      <ReportText text={text} />
      {review && (
        <p class="verbatim">
          <b>{joinWithDots(`${review.agent} ${review.approved ? "approved" : "did not approve"} it.`)}</b>{" "}
          {joinWithDots(review.findings)}
        </p>
      )}
      <Gates verdicts={shown?.task?.verdicts ?? []} shownAbove={[output, review?.findings]} />
      {error && (worktree ?? terms) && <ErrorMessage message={error} />}
      {!preview && !error && <p class="aside">Loading…</p>}
      {preview && (
        <p class="extent">
          <b>{preview.files.length > 0 ? counted(preview.files.length, "file") : "No changes"}</b>
          <Counts files={preview.files} />
          <span class="facts">
            {joinWithDots(preview.tree ? "not landed" : preview.files[0] && "as it landed", worktree?.branch)}
          </span>
        </p>
      )}
      {preview && <CommentedDiff standing={standing} patch={preview.patch ?? ""} />}
      {outcome === "landed" && preview?.tree && <LandedWork child={id} />}
    </section>
  );
}

/** What has landed of a child that has more work. */
function LandedWork({ child }: { child: string }): JSX.Element | null {
  const { answer: landed } = useAnswer("preview", { id: child, landed: true });
  if (!landed?.patch) return null;
  return (
    <>
      <p class="extent">
        <b>{counted(landed.files.length, "file")}</b>
        <Counts files={landed.files} />
        <span class="facts">landed before</span>
      </p>
      <DiffView patch={landed.patch} />
    </>
  );
}

function Gates({
  verdicts,
  shownAbove,
}: {
  verdicts: Verdict[];
  shownAbove: (string | undefined)[];
}): JSX.Element | null {
  if (!verdicts[0]) return null;
  const isShown = (detail: string): boolean => shownAbove.some((text) => text?.trim() && detail.includes(text.trim()));
  return (
    <ul class="gates" aria-label="Gates">
      {verdicts.map(({ detail, ...verdict }) => (
        <li key={verdict.gate}>
          {detail ? (
            <details open={verdict.state === "failed" && !isShown(detail)}>
              <summary>
                <VerdictMark {...verdict} /> <Icon name="chevron" />
              </summary>
              <Output text={detail} />
            </details>
          ) : (
            <VerdictMark {...verdict} />
          )}
        </li>
      ))}
    </ul>
  );
}
