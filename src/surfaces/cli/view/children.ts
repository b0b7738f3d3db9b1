import { oneLine } from "../../../failures/printable.js";
import { formatDuration } from "../../../format.js";
import type { Child, State, TaskOutcome, Waiting } from "../../../records.js";
import type { Display } from "../output.js";
import { table } from "./text.js";

/** The children as a tree, one a row. */
export function childTable(children: Child[], display: Display): string {
  const { dim, yellow } = display.colors;
  const rows = inTreeOrder(children).map(({ child, branch }) => [
    dim(branch) + child.id,
    oneLine(child.name ?? child.key ?? ""),
    stateLabel(child.state, display),
    oneLine(child.error?.kind ?? ""),
    child.waiting ? yellow(waitingCell(child.waiting)) : "",
    child.unread > 0 ? yellow(child.unread) : "",
    oneLine(child.agent),
    formatDuration(Date.now() - Date.parse(child.createdAt)),
    oneLine(child.task),
  ]);
  return table(["ID", "NAME", "STATE", "ERROR", "WAITING ON", "UNREAD", "AGENT", "AGE", "TASK"], rows, display);
}

function waitingCell({ on, gate, request, until }: Waiting): string {
  if (gate) return gate;
  if (request) return `${on} ${request}`;
  return until ? `${on}, for ${formatDuration(Date.parse(until) - Date.now())}` : on;
}

export interface Placed {
  child: Child;
  branch: string;
}

/** Each child after its parent. One whose parent is not listed is a root. */
export function inTreeOrder(children: Child[]): Placed[] {
  const below = new Map(children.map((child: Child): [string, Child[]] => [child.id, []]));
  const roots: Child[] = [];
  for (const child of children) (below.get(child.parent ?? "") ?? roots).push(child);
  const place = (child: Child, branch: string, trunk: string): Placed[] => [
    { child, branch },
    ...(below.get(child.id) ?? []).flatMap((next, at, all) =>
      at === all.length - 1 ? place(next, `${trunk}└ `, `${trunk}  `) : place(next, `${trunk}├ `, `${trunk}│ `),
    ),
  ];
  return roots.flatMap((root) => place(root, "", ""));
}

export function stateLabel(state: State | TaskOutcome, { colors }: Display): string {
  if (state === "dropped") return colors.dim(state);
  if (state === "foreground") return colors.cyan(state);
  if (state === "failed") return colors.red(state);
  if (state === "cancelled" || state === "held" || state === "blocked") return colors.yellow(state);
  return state === "completed" || state === "landed" || state === "unneeded" ? colors.green(state) : colors.blue(state);
}

/** After a cancel or a promotion, a bare "failed" would read as that command's failure. */
export function outcomeLine(child: Child, display: Display): string {
  const ended = child.state === "completed" || child.state === "failed";
  return ended ? `${label(child)} had already ${stateLabel(child.state, display)}` : stateLine(child, display);
}

export function stateLine(child: Child, display: Display): string {
  return `${label(child)} ${stateLabel(child.state, display)}`;
}

export function label(child: Pick<Child, "id" | "name">): string {
  return child.name ? `${oneLine(child.name)} (${child.id})` : child.id;
}

/** The label of the child that a record is about, such as a merge or a diff. */
export function labelOf({ child, name }: { child: string; name?: string }): string {
  return label({ id: child, name });
}

/** The heading above a child's transcript. */
export function title(child: Child): string {
  return oneLine([label(child), child.agent, child.model].filter(Boolean).join(" · "));
}
