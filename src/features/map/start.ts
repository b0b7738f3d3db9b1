import { createHash } from "node:crypto";
import type { Actor, ChildRow, Lifecycle } from "../../lifecycle/index.js";
import { bringEnvironment, cancelTrees, spawn } from "../../lifecycle/index.js";
import type { Budget } from "../budget/index.js";
import { type Core, changeOptions, optionsOf, type Planned } from "../feature.js";
import { forgetSpending } from "./budget.js";
import { membersOf, type RowOptions } from "./members.js";
import { resume } from "./resume.js";

export interface NewMap extends Budget {
  id: string;
  concurrency: number;
  fresh?: boolean;
  rows: NewRow[];
}

export type NewRow = Pick<Planned, "child" | "prompt">;

export interface PlacedRow {
  id: string;
  was: "new" | "resumed" | "live" | "completed";
}

/** Gives every row a child, all in one step: a new one, or the one that it had, which goes on unless it completed. */
export async function startMap(core: Core, map: NewMap, by: Actor): Promise<PlacedRow[]> {
  const { life } = core;
  if (map.fresh) await disband(core, map.id);
  for (let ends = endings(life, map.id); ends.length > 0; ends = endings(life, map.id)) await Promise.all(ends);

  const members = membersOf(life, map.id);
  const known = new Map(members.map((member) => [optionsOf<RowOptions>(member).row?.key, member.id]));
  for (const member of members) applyLimits(life, member, map);
  const group = { id: map.id, concurrency: map.concurrency };
  const keyOf = keys();

  const place = async ({ child, prompt }: NewRow, at: number): Promise<PlacedRow> => {
    const row = { key: keyOf(prompt.text), number: at + 1 };
    const spec = { ...child.spec, group, options: { ...child.spec.options, row } };
    const id = known.get(row.key);
    if (!id) return { id: spawn(life, { ...child, spec }, prompt, by).run.child.id, was: "new" };
    const { state, root, run } = life.child(id);
    if (state === "failed" || state === "cancelled" || life.store.run(id, run)?.damaged) {
      await resume(life, id, spec, prompt, by);
      return { id, was: "resumed" };
    }
    changeOptions<RowOptions>(life, id, { row });
    bringEnvironment(life, root, by);
    return { id, was: state === "completed" ? state : "live" };
  };
  const placed = map.rows.map(place);
  life.slots.grant();
  return Promise.all(placed);
}

export function digestOf(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16);
}

/** Its children stay, with their transcripts and worktrees, but are its rows no longer. */
async function disband(core: Core, map: string): Promise<void> {
  const { life } = core;
  const members = membersOf(life, map);
  const ids = members.map(({ id }) => id);
  await cancelTrees(life, ids);
  forgetSpending(core, map);
  for (const id of ids) changeOptions<RowOptions>(life, id, { row: undefined });
}

/** A run that is decided but not yet published can be neither waited for as live nor resumed. */
function endings(life: Lifecycle, map: string): Promise<void>[] {
  const runs = membersOf(life, map).flatMap(({ id }) => life.live.get(id) ?? []);
  return runs.filter((run) => run.row.outcome).map((run) => run.ended);
}

/** What holds for the map as a whole reaches even the rows that are at work. */
function applyLimits(life: Lifecycle, { id, spec }: ChildRow, map: NewMap): void {
  const { concurrency, maxCost, maxTokens } = map;
  const options = { ...spec.options, maxCost, maxTokens };
  life.store.updateChild(id, { spec: { ...spec, options, group: { id: map.id, concurrency } } });
  const run = life.live.get(id);
  if (run) run.slot.share = concurrency;
}

/** A row is known by its prompt. Those that are alike are told apart by their order. */
function keys(): (content: string) => string {
  const seen = new Map<string, number>();
  return (content) => {
    const before = seen.get(content) ?? 0;
    seen.set(content, before + 1);
    return digestOf(content, before);
  };
}
