import type { JSX } from "preact";
import { printable } from "../../src/failures/printable.js";
import { BUDGET_ADVICE, formatSpending, isBudgetStep } from "../../src/format.js";
import type { Merge } from "../../src/records.js";
import { sentenceOf } from "../changes/verdict.js";
import { Counts } from "../diff/diff-view.js";
import { Icon } from "../parts/icon.js";
import { outcomeIcon, withLocalTimes } from "../parts/labels.js";
import { Mark, VerdictMark } from "../parts/mark.js";
import { linkTo } from "../selection.js";
import { Output } from "../transcript/code.js";
import { hasMovedOn, type Preview } from "./previews.js";
import type { TaskLine } from "./task-line.js";

interface Props {
  line: TaskLine;
  preview?: Preview | "unreadable";
  /** The answer to a merge that was just asked for here. */
  refusal?: Merge;
  /** The button for its next step. */
  next?: JSX.Element;
  isChosen: boolean;
  onChoose(): void;
}

const MOVED_ON = "Its change has moved on since it was shown. Open it to see the new one.";

/** One task, and below it what holds it up. */
export function ResultRow({ line, preview, refusal, next, isChosen, onChoose }: Props): JSX.Element {
  const { child, name, title, link, outcome, reason, output, step, after, marks, verdicts, size, usage, isAsking } =
    line;
  const files = typeof preview === "object" ? preview.files : size && [size];
  const notable = verdicts.filter(({ state }) => state !== "passed");
  const passed = verdicts.flatMap(({ gate, state }) => (state === "passed" ? gate : []));
  const refused = refusal && "reason" in refusal && !reason?.includes(refusal.reason) && sentenceOf(refusal);
  const waiting = outcome === "waiting" && after[0] !== undefined && `It comes after ${after.join(", ")}.`;
  const moved = typeof preview === "object" && hasMovedOn(line, preview) && MOVED_ON;
  const notes = [reason, moved, waiting, isBudgetStep(step) && BUDGET_ADVICE[step]].flatMap((note) => note || []);
  return (
    <tbody data-chosen={isChosen}>
      <tr>
        <td class="tick">
          <input type="checkbox" aria-label={`Choose ${printable(name)}`} checked={isChosen} onChange={onChoose} />
        </td>
        <th scope="row" class="of-task">
          <a href={link} title={printable(title)}>
            <b>{printable(name)}</b> {printable(title)}
          </a>
        </th>
        <td class="of-outcome">
          <Mark tone={isAsking ? "asking" : outcomeIcon(outcome)} text={outcome} />
        </td>
        <td class="of-evidence">{marks.join(", ")}</td>
        <td class="of-gates">
          {notable.map((verdict) => (
            <VerdictMark key={verdict.gate} {...verdict} />
          ))}
          {passed[0] && <span>{passed.join(", ")} passed</span>}
        </td>
        <td class="of-change">{preview === "unreadable" ? preview : files && <Counts files={files} />}</td>
        <td class="of-cost">{formatSpending(usage)}</td>
      </tr>
      {(notes[0] || next || refused || isAsking) && (
        <tr class="notes">
          <td colSpan={7}>
            <div>
              {notes[0] && <p>{withLocalTimes(notes.join(" "))}</p>}
              {refused && (
                <p class="error-message" role="alert">
                  {printable(refused)}
                </p>
              )}
              {output?.trim() && (
                <details>
                  <summary>
                    <Icon name="chevron" /> {outcome === "held" ? "The lines in question" : "Its output"}
                  </summary>
                  <Output text={output} />
                </details>
              )}
            </div>
            {isAsking ? <a href={linkTo(child)}>Answer its request</a> : next}
          </td>
        </tr>
      )}
    </tbody>
  );
}
