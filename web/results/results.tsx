import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";
import { counted } from "../../src/format.js";
import type { LineProgress } from "../../src/landing/index.js";
import type { Merge } from "../../src/records.js";
import { Icon } from "../parts/icon.js";
import { usePortion } from "../parts/portion.js";
import type { Place } from "../selection.js";
import { ActionButton, byTerms } from "./action-button.js";
import { ACTIONS, type ActionName, actionFor, type RowAction, type Target } from "./actions.js";
import { useChosen } from "./chosen.js";
import { hasMovedOn, usePreviews } from "./previews.js";
import { ResultRow } from "./row.js";
import type { TaskLine } from "./task-line.js";

interface Props {
  title: ComponentChildren;
  lines: TaskLine[];
  job: Place;
  queue: LineProgress[];
  offers: ActionName[];
  /** The children of all the tables among which a tick counts, if there are others. */
  among?: string[];
}

const COLUMNS = ["Task", "Outcome", "Evidence", "Gates", "Change", "Cost"];

/** A table of tasks. Its own buttons act on the chosen rows or, while none is chosen, on all that they suit. */
export function Results({ title, lines, job, queue, offers, among = [] }: Props): JSX.Element {
  const [ticked, tick] = useChosen();
  const [refusals, setRefusals] = useState<Merge[]>([]);
  const { shown, more } = usePortion(lines, 50);
  const previewOf = usePreviews(shown, refusals);
  const targetOf = (line: TaskLine): Target => {
    const preview = previewOf(line);
    return { ...line, preview: typeof preview === "object" && !hasMovedOn(line, preview) ? preview : undefined };
  };
  const ids = new Set(lines.map(({ child }) => child));
  const chosen = lines.filter(({ child }) => ticked.has(child));
  const isChosen = chosen.length > 0;
  const candidates = (isChosen || among.some((child) => ticked.has(child)) ? chosen : lines).map(targetOf);

  async function carryOut(action: RowAction, targets: Target[]): Promise<void> {
    const merges = await action.carryOut(targets, job);
    tick(targets, false);
    setRefusals(merges.filter(({ state }) => state === "refused"));
  }
  const bulkButtons = offers.flatMap((name) => {
    const action: RowAction = ACTIONS[name];
    const suited = candidates.filter((target) => action.suits(target, isChosen));
    return byTerms(action, suited).flatMap(([key, targets]) => {
      const { length } = targets;
      // One row has a button of its own for its next step.
      if (length === 1 && !isChosen && actionFor(targets[0]?.step) === name) return [];
      const which = isChosen
        ? `${length} chosen`
        : length > 1 && length === suited.length && !more
          ? `all ${length}`
          : `${length}`;
      return <ActionButton key={key} action={action} targets={targets} which={which} carryOut={carryOut} />;
    });
  });
  function nextButton(line: TaskLine): JSX.Element | undefined {
    const [name, target] = [actionFor(line.step), targetOf(line)];
    const action: RowAction | undefined = name && ACTIONS[name];
    return action?.suits(target, false) ? (
      <ActionButton key={name} action={action} targets={[target]} carryOut={carryOut} />
    ) : undefined;
  }

  return (
    <div class="results">
      <div class="toolbar">
        <div class="subject">{title}</div>
        {bulkButtons}
      </div>
      {queue
        .filter(({ children }) => children.some((id) => ids.has(id)))
        .map((line) => (
          <QueueLine key={line.branch} {...line} />
        ))}
      <table>
        <thead>
          <tr>
            <th class="tick">
              <input
                type="checkbox"
                aria-label="Choose all"
                checked={isChosen && chosen.length === lines.length}
                indeterminate={isChosen && chosen.length < lines.length}
                onChange={() => tick(lines, !isChosen)}
              />
            </th>
            {COLUMNS.map((column) => (
              <th key={column} class={`of-${column.toLowerCase()}`}>
                {column}
              </th>
            ))}
          </tr>
        </thead>
        {shown.map((line) => (
          <ResultRow
            key={line.child}
            line={line}
            preview={previewOf(line)}
            refusal={refusals.find(({ child }) => child === line.child)}
            next={nextButton(line)}
            isChosen={ticked.has(line.child)}
            onChoose={() => tick([line], !ticked.has(line.child))}
          />
        ))}
      </table>
      {more}
    </div>
  );
}

function QueueLine({ branch, children, checking }: LineProgress): JSX.Element {
  const check = checking === 0 ? "Checking the branch alone." : `Checking ${checking} of them.`;
  return (
    <p class="queue" role="status" data-tone="working">
      <Icon name="working" />
      {counted(children.length, "child is", "children are")} in the queue for {printable(branch)}.{" "}
      {checking !== undefined && check}
    </p>
  );
}
