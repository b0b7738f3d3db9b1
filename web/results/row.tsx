import type { JSX } from "preact";
import { printable } from "../../src/failures/printable.js";
import { counted, formatCost, spelledOut, waitingPhrase } from "../../src/format.js";
import { isLive, type Merge } from "../../src/records.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { sentenceOf } from "../changes/verdict.js";
import { Counts } from "../diff/diff-view.js";
import { Icon, type IconName } from "../parts/icon.js";
import { moment, nameOf, statusIcon } from "../parts/labels.js";
import { linkTo } from "../selection.js";
import type { Size } from "./sizes.js";

interface Props {
  standing: Standing;
  merge?: Merge;
  size?: Size;
  isQueued: boolean;
  isChosen: boolean;
  onChoose(): void;
}

/** One child, and below it whatever went wrong. */
export function ResultRow({ standing, merge: last, size, isQueued, isChosen, onChoose }: Props): JSX.Element {
  const { child, verdicts, review } = standing;
  const check = verdicts.find(({ gate }) => gate === "check")?.state;
  const merge = isQueued ? undefined : last;
  const [tone, state] = isQueued ? (["working", "merging"] as const) : stateOf(standing);
  const cost = child.treeUsage?.costUsd;
  const notes = notesOf(standing, merge);
  return (
    <tbody data-chosen={isChosen}>
      <tr>
        <td class="tick">
          <input type="checkbox" aria-label={`Choose ${nameOf(child)}`} checked={isChosen} onChange={onChoose} />
        </td>
        <th scope="row" class="of-child">
          <a href={linkTo(child.id)} title={printable(child.task)}>
            <b>
              {child.name || !(child.key ?? child.row) ? nameOf(child) : printable(child.key ?? `Row ${child.row}`)}
            </b>{" "}
            {printable(child.task)}
          </a>
        </th>
        <td
          class="of-state"
          title={child.waiting ? waitingPhrase(child.waiting) : child.endedAt && moment(child.endedAt)}
        >
          <Mark tone={tone} text={state} />
        </td>
        <td class="of-check">{check && <Mark tone={check === "passed" ? "completed" : "failed"} text={check} />}</td>
        <td class="of-review" title={review && printable(review.findings)}>
          {review && <ReviewMark {...review} isLive={isLive(child.state)} />}
        </td>
        <td class="of-change">
          {merge?.state === "merged" ? (
            <span title={printable(`Landed on ${merge.branch}`)}>
              {counted(merge.files.length, "file")} as {merge.commit.slice(0, 8)}
            </span>
          ) : (
            size && <Change size={size} />
          )}
        </td>
        <td class="of-cost">{cost !== undefined && formatCost(cost, 0.01, child.treeUsage?.estimated)}</td>
      </tr>
      {notes.length > 0 && (
        <tr class="notes">
          <td colSpan={7}>
            {notes.map((note) => (
              <Note key={note} text={printable(note).trim()} />
            ))}
          </td>
        </tr>
      )}
    </tbody>
  );
}

function stateOf({ child, outcome }: Standing): [IconName, string] {
  if (outcome === "waiting" || outcome === "working")
    return [isLive(child.state) ? statusIcon(child) : "working", outcome];
  if (outcome === "held" || outcome === "blocked") return ["failed", outcome];
  if (outcome === "dropped") return ["cancelled", outcome];
  return [outcome === "landed" ? "merged" : outcome === "unneeded" ? "completed" : outcome, outcome];
}

/** The first line of each says what happened, and the rest is the evidence. */
function notesOf({ child: { error } }: Standing, merge: Merge | undefined): string[] {
  return [merge?.state === "held" ? "" : error?.message, merge && outcomeOf(merge), ...(merge?.warnings ?? [])].flatMap(
    (note) => note || [],
  );
}

function outcomeOf(merge: Merge): string {
  if (merge.state === "merged") return "";
  const evidence = merge.state === "conflict" ? merge.files.map(spelledOut) : "output" in merge ? [merge.output] : [];
  return [sentenceOf(merge), ...evidence].join("\n");
}

function Note({ text }: { text: string }): JSX.Element {
  const [first, ...evidence] = text.split("\n");
  if (evidence.length === 0) return <p>{first}</p>;
  return (
    <details>
      <summary>
        <Icon name="chevron" /> {first}
      </summary>
      <pre>{evidence.join("\n")}</pre>
    </details>
  );
}

function ReviewMark({ approved, isLive }: { approved: boolean; isLive: boolean }): JSX.Element {
  if (approved) return <Mark tone="completed" text="approved" />;
  return isLive ? <Mark tone="waiting" text="in review" /> : <Mark tone="failed" text="not approved" />;
}

function Change({ size }: { size: Size }): JSX.Element {
  if (size === "unreadable") return <>unreadable</>;
  return (
    <>
      {counted(size.length, "file")} <Counts files={size} />
    </>
  );
}

function Mark({ tone, text }: { tone: IconName; text: string }): JSX.Element {
  return (
    <span class="mark" data-tone={tone}>
      <Icon name={tone} /> {text}
    </span>
  );
}
