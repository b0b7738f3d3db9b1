import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Board } from "../daemon/board.js";
import { useActivity } from "../daemon/polls.js";
import { useDraft } from "../parts/draft.js";
import { useRows } from "../parts/rows.js";
import { linkTo, select } from "../selection.js";
import { arrange } from "./arrange.js";
import { type Filter, FilterFields, matching, NO_FILTER } from "./filter.js";
import { ROW_HEIGHT, TreeRow } from "./row.js";

/** One tab stop. The arrows move a cursor, and fold or unfold; Enter shows the child under it. */
export function Tree({ board, selected }: { board: Board; selected?: string }): JSX.Element {
  const [kept, keep] = useDraft("filter");
  const filter = useMemo((): Filter => (kept ? JSON.parse(kept) : NO_FILTER), [kept]);
  const standings = useMemo(() => new Map(board.standings.map((one) => [one.child.id, one])), [board]);
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const [cursor, setCursor] = useState(selected);
  const branches = useMemo(() => arrange(matching(board.children, filter), folded), [board, filter, folded]);
  const { ref, height, inView, reveal } = useRows(branches, ROW_HEIGHT);
  const activity = useActivity(inView.map(({ row }) => row.child));
  const indexOf = (id: string | undefined): number => branches.findIndex(({ child }) => child.id === id);
  const at = Math.max(0, indexOf(cursor));
  const current = branches[at]?.child;

  function moveTo(index: number): void {
    const target = branches[index];
    if (!target) return;
    setCursor(target.child.id);
    reveal(index);
  }
  useEffect(() => moveTo(indexOf(selected)), [selected]);

  function fold(id: string, shut: boolean): void {
    setFolded(new Set(shut ? [...folded, id] : [...folded].filter((other) => other !== id)));
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (!current || event.altKey || event.metaKey) return;
    const isOpen = branches[at + 1]?.child.parent === current.id;
    const keys: Record<string, () => void> = {
      ArrowDown: () => moveTo(at + 1),
      ArrowUp: () => moveTo(at - 1),
      Home: () => moveTo(0),
      End: () => moveTo(branches.length - 1),
      ArrowRight: () => (isOpen ? moveTo(at + 1) : fold(current.id, false)),
      ArrowLeft: () => (isOpen ? fold(current.id, true) : moveTo(indexOf(current.parent))),
      Enter: () => (event.ctrlKey ? open(linkTo(current.id)) : select(current.id)),
    };
    if (keys[event.key]) event.preventDefault();
    keys[event.key]?.();
  }

  return (
    <nav class="sidebar" aria-label="Children">
      <FilterFields filter={filter} onChange={(changed) => keep(JSON.stringify(changed))} />
      {branches.length === 0 && <p class="aside">No child matches.</p>}
      <div
        class="tree"
        ref={ref}
        role="tree"
        aria-label="Children"
        aria-activedescendant={current && `row-${current.id}`}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onFocusIn={(event) => event.currentTarget.focus({ preventScroll: true })}
      >
        <div class="rows" style={{ height: `${height}px` }}>
          {inView.map(({ row, top }) => (
            <TreeRow
              key={row.child.id}
              {...row}
              top={top}
              standing={standings.get(row.child.id)}
              activity={activity[row.child.id]}
              selected={row.child.id === selected}
              current={row.child === current}
              folded={folded.has(row.child.id)}
              onFold={(shut) => fold(row.child.id, shut)}
            />
          ))}
        </div>
      </div>
    </nav>
  );
}
