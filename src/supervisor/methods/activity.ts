import { z } from "zod";
import type { ToolCall } from "../../agents/tool-call.js";
import { runsOf } from "../../features/children.js";
import { id } from "../../features/feature.js";
import type { ChildRow, Lifecycle, Link, RunRow } from "../../lifecycle/index.js";
import { definedOnly, isoTime, reportId, type State } from "../../lifecycle/index.js";
import { method } from "../call.js";

declare module "../../lifecycle/store.js" {
  interface RunRow {
    /** When its first turn began, after any wait for a slot. */
    workingSince?: number;
  }
}

export interface RunTimes {
  startedAt: string;
  /** When its first turn began. Until then it was in the queue. */
  workingSince?: string;
  promotedAt?: string;
  endedAt?: string;
}

/** Of a child's current or last run. */
export interface Activity extends RunTimes {
  /** In one line: its latest step, or why it failed. */
  doing?: string;
  /** It has been silent for long, and will fail if it stays so. */
  stalled?: true;
}

const LINKS_LOOKED_AT = 24;
const GIST_CHARACTERS = 160;

/** By id. It changes without a new revision of the listing. An id that names no child is left out. */
export const activity = method({
  input: z.strictObject({ ids: z.array(id).max(500) }),
  access: "tree",
  route: "read",
  handle({ life, actor }, { ids }): Record<string, Activity> {
    const { child } = actor();
    const rows = ids.flatMap((id) => life.store.child(id) ?? []);
    const visible = rows.filter(({ root }) => child === undefined || root === life.child(child).root);
    return Object.fromEntries(visible.map((row) => [row.id, activityOf(life, row)]));
  },
});

/** How a child's current or last run is going, from the end of its transcript. */
function activityOf({ store }: Lifecycle, { id, run }: ChildRow): Activity {
  const row = store.run(id, run);
  if (!row) throw new Error(`Child ${id} has no run ${run}.`);
  if (row.outcome?.state === "failed") return { ...timesOf(row), doing: gist(row.outcome.error.message) };
  if (row.endedAt !== undefined) return timesOf(row);
  const recent = store.links(id, Math.max(0, store.lastPosition(id) - LINKS_LOOKED_AT));
  const links = recent.filter((link) => link.run === run);
  const stalled = (links.at(-1)?.data as { stalled?: boolean } | undefined)?.stalled === true;
  const doing = doingOf(links.filter(({ kind }) => kind !== "notice"));
  return { ...timesOf(row), ...(doing && { doing: gist(doing) }), ...(stalled && { stalled }) };
}

export function timesOf(row: RunRow): RunTimes {
  const { startedAt, promotedAt, endedAt, workingSince } = row;
  const time = (at?: number): string | undefined => (at === undefined ? undefined : isoTime(at));
  const later = { workingSince: time(workingSince), promotedAt: time(promotedAt), endedAt: time(endedAt) };
  return { startedAt: isoTime(startedAt), ...definedOnly(later) };
}

function doingOf(links: Link[]): string | undefined {
  const last = links.at(-1);
  switch (last?.kind) {
    case "thought":
      return "Thinking";
    case "text":
      return "Writing";
    case "report":
      return "Reading a report";
    case "tool": {
      // A call's later messages hold only what has changed. A function agent's data can be anything.
      const callOf = (link: Link): Partial<ToolCall> => link.data ?? {};
      const titled = links.map(callOf).findLast((call) => call.title && call.toolCallId === callOf(last).toolCallId);
      return String(titled?.title ?? last.text ?? "Using a tool");
    }
    default:
      return undefined;
  }
}

function gist(text: string): string {
  return text.slice(0, GIST_CHARACTERS).replace(/\s+/g, " ");
}

export interface TimedRun extends RunTimes {
  child: string;
  run: number;
  state: State;
  /** When its report entered its parent's transcript. */
  deliveredAt?: string;
}

/** Every run of the tree that a child is in, by child and then by number. */
export const timeline = method({
  input: z.strictObject({ id }),
  access: "tree",
  route: "read",
  handle: ({ life, find }, request) => timelineOf(life, find(request.id).root),
});

function timelineOf(life: Lifecycle, root: string): TimedRun[] {
  const { store } = life;
  const children = store.children({ root });
  const parents = new Set(children.flatMap(({ ancestors }) => ancestors));
  const entered = [...parents].flatMap((parent) => store.reportsEntered(parent));
  const deliveries = new Map(entered.map(({ at, of }) => [reportId(of), isoTime(at)]));

  const timed = (row: RunRow, ofChild: State): TimedRun => {
    const { child, number: run, endedAt, outcome } = row;
    const state = endedAt === undefined ? ofChild : (outcome?.state ?? ofChild);
    return definedOnly({ child, run, state, ...timesOf(row), deliveredAt: deliveries.get(reportId({ child, run })) });
  };
  return children.flatMap((child) => runsOf(life, child).map((row) => timed(row, child.state)));
}
