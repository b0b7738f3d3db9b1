import { Graph, layout } from "@dagrejs/dagre";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";
import { counted } from "../../src/format.js";
import type { Task } from "../../src/records.js";
import { Icon } from "../parts/icon.js";
import { outcomeIcon } from "../parts/labels.js";
import { addressOf, type Place } from "../selection.js";

type Edge = [before: string, after: string];
type Point = { x: number; y: number };

/** A layout of more tasks than this takes long enough to be noticed, so it waits to be asked for. */
const DRAWN_UNASKED = 100;
const [HEIGHT, LETTER, LONGEST_LABEL] = [28, 7.6, 22];

/** The tasks that come before or after another, from left to right. The table says the same in words. */
export function OrderGraph({ tasks, job }: { tasks: Task[]; job: Place }): JSX.Element | null {
  const byKey = new Map(tasks.map((task) => [task.key, task]));
  // Sorted, since the tasks change places as they land, and the picture is not to.
  const edges = tasks
    .flatMap(({ key, after }) => after.flatMap((other): Edge[] => (byKey.has(other) ? [[other, key]] : [])))
    .sort();
  const count = new Set(edges.flat()).size;
  const [isOpen, setOpen] = useState(count <= DRAWN_UNASKED);
  const drawing = useMemo(() => (isOpen && count > 0 ? drawingOf(edges) : undefined), [isOpen, JSON.stringify(edges)]);
  if (count === 0) return null;
  return (
    <details class="order" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" /> The order of {counted(count, "task")}
      </summary>
      {drawing && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
        <figure tabIndex={0} aria-label="A graph of which task comes after which">
          <svg width={drawing.width} height={drawing.height} aria-hidden="true">
            {drawing.lines.map((points, at) => (
              <path key={at} d={pathThrough(points)} />
            ))}
            {drawing.nodes.map(({ key, x, y, width }) => {
              const { child, outcome, title } = byKey.get(key) as Task;
              return (
                <a
                  key={key}
                  href={addressOf({ ...job, task: child })}
                  tabindex={-1}
                  data-tone={outcomeIcon(outcome)}
                  data-outcome={outcome}
                >
                  <title>{printable(`${key}, ${outcome}: ${title}`)}</title>
                  <rect x={x - width / 2} y={y - HEIGHT / 2} width={width} height={HEIGHT} rx={7} />
                  <text x={x} y={y}>
                    {labelOf(key)}
                  </text>
                </a>
              );
            })}
          </svg>
        </figure>
      )}
    </details>
  );
}

function drawingOf(edges: Edge[]): {
  width: number;
  height: number;
  lines: Point[][];
  nodes: (Point & { key: string; width: number })[];
} {
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 10, ranksep: 36, marginx: 2, marginy: 2 });
  // A key may be any text, and the graph keeps its nodes in a plain object.
  const keys = [...new Set(edges.flat())];
  const ids = new Map(keys.map((key, at) => [key, `n${at}`]));
  for (const [key, id] of ids) graph.setNode(id, { width: 22 + LETTER * labelOf(key).length, height: HEIGHT });
  for (const [before, after] of edges) graph.setEdge(`${ids.get(before)}`, `${ids.get(after)}`, {});
  layout(graph);
  const { width, height } = graph.graph();
  const nodes = [...ids].map(([key, id]) => ({ ...graph.node(id), key }));
  return {
    width,
    height,
    nodes,
    lines: edges.map(([before, after]) => graph.edge(`${ids.get(before)}`, `${ids.get(after)}`).points),
  };
}

function labelOf(key: string): string {
  const letters = [...printable(key)];
  return letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : letters.join("");
}

function pathThrough(points: Point[]): string {
  return points.map(({ x, y }, at) => `${at === 0 ? "M" : "L"}${x} ${y}`).join("");
}
