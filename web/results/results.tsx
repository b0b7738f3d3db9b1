import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";
import { counted } from "../../src/format.js";
import type { LineProgress } from "../../src/landing/index.js";
import type { Merge } from "../../src/records.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import type { Board } from "../daemon/board.js";
import { useAction } from "../parts/action.js";
import { Icon } from "../parts/icon.js";
import { usePortion } from "../parts/portion.js";
import { BULK_ACTIONS, type BulkAction } from "./bulk-actions.js";
import { useChosen } from "./chosen.js";
import { ResultRow } from "./row.js";
import { useSizes } from "./sizes.js";

interface Props {
  title: ComponentChildren;
  standings: Standing[];
  board: Board;
  offers: (keyof typeof BULK_ACTIONS)[];
}

/** A table of children. Its buttons act on the chosen rows or, while none is chosen, on all that they suit. */
export function Results({ title, standings, board, offers }: Props): JSX.Element {
  const [ticked, tick] = useChosen();
  const [refusals, setRefusals] = useState<Merge[]>([]);
  const { shown, more } = usePortion(standings, 100);
  const sizeOf = useSizes(shown);
  const ids = new Set(standings.map(({ child }) => child.id));
  const lines = board.queue.filter(({ children }) => children.some((id) => ids.has(id)));
  const queued = new Set(lines.flatMap(({ children }) => children));
  const chosen = standings.filter(({ child }) => ticked.has(child.id));
  const isChosen = chosen.length > 0;

  const targetsOf = (action: BulkAction): Standing[] =>
    (isChosen ? chosen : standings).filter(
      (one) => action.suits(one, isChosen) && (action === BULK_ACTIONS.cancel || !queued.has(one.child.id)),
    );
  async function carryOut(action: BulkAction): Promise<void> {
    const targets = targetsOf(action);
    if (!targets[0]) return;
    setRefusals([]);
    const merges = await action.carryOut(
      targets.map(({ child }) => child.id),
      targets[0],
    );
    tick(chosen, false);
    setRefusals(merges.filter(({ state }) => state === "refused"));
  }

  return (
    <div class="results">
      <div class="toolbar">
        <div class="subject">{title}</div>
        {offers.map((name) => (
          <BulkButton
            key={name}
            action={BULK_ACTIONS[name]}
            count={targetsOf(BULK_ACTIONS[name]).length}
            isChosen={isChosen}
            act={carryOut}
          />
        ))}
      </div>
      {lines.map((line) => (
        <QueueLine key={line.branch} {...line} />
      ))}
      <table>
        <thead>
          <tr>
            <th class="tick">
              <input
                type="checkbox"
                aria-label="Choose all"
                checked={isChosen && chosen.length === standings.length}
                indeterminate={isChosen && chosen.length < standings.length}
                onChange={() => tick(standings, !isChosen)}
              />
            </th>
            {["Child", "State", "Check", "Review", "Change", "Cost"].map((column) => (
              <th key={column} class={`of-${column.toLowerCase()}`}>
                {column}
              </th>
            ))}
          </tr>
        </thead>
        {shown.map((one) => (
          <ResultRow
            key={one.child.id}
            standing={one}
            merge={refusals.find(({ child }) => child === one.child.id) ?? one.merge}
            size={sizeOf(one)}
            isQueued={queued.has(one.child.id)}
            isChosen={ticked.has(one.child.id)}
            onChoose={() => tick([one], !ticked.has(one.child.id))}
          />
        ))}
      </table>
      {more}
    </div>
  );
}

interface ButtonProps {
  action: BulkAction;
  count: number;
  isChosen: boolean;
  act(action: BulkAction): Promise<void>;
}

function BulkButton({ action, count, isChosen, act }: ButtonProps): JSX.Element {
  const { busy, errorMessage, run } = useAction();
  return (
    <>
      {count > 0 && (
        <button
          type="button"
          class={action === BULK_ACTIONS.merge ? "primary" : undefined}
          disabled={busy}
          onClick={() => run(() => act(action))}
        >
          {action.verb} {isChosen ? `${count} chosen` : count > 1 ? `all ${count}` : count}
        </button>
      )}
      {errorMessage}
    </>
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
