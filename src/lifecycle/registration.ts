// Law 1. Registered.
import { randomUUID } from "node:crypto";
import { BroodError } from "../failures/errors.js";
import { type Actor, addressOf, type Lifecycle } from "./lifecycle.js";
import { isLive, type State } from "./records.js";
import { Run } from "./run.js";
import type { ChildRow, RunRow, Spec } from "./store.js";

const TRANSITIONS: Record<State, readonly State[]> = {
  foreground: ["background", "completed", "failed", "cancelled"],
  background: ["completed", "failed", "cancelled"],
  completed: ["foreground", "background"],
  failed: ["foreground", "background"],
  cancelled: ["foreground", "background"],
};

export type Mode = "foreground" | "background";

export interface NewChild {
  name?: string;
  parent?: ChildRow;
  /** What it is for, in any length. */
  task: string;
  mode: Mode;
  spec: Spec;
}

/** Gives a new child its id, its state and the scope of its first run. Nothing is started for it yet. */
export function registerChild(life: Lifecycle, wanted: NewChild, by: Actor): Run {
  const { name, parent, task, mode, spec } = wanted;
  if (life.stopped) throw new BroodError("refused", "The supervisor is shutting down, so it starts nothing.");
  if (parent) checkTreeLimits(life, parent, wanted, by);
  let id = randomUUID().slice(0, 8);
  while (life.store.child(id)) id = randomUUID().slice(0, 8);
  const child: ChildRow = {
    id,
    name,
    ancestors: parent ? [parent.id, ...parent.ancestors] : [],
    root: parent?.root ?? id,
    reportsTo: parent ? addressOf(parent.id) : by.address,
    state: mode,
    run: 1,
    turns: 0,
    createdAt: life.clock.now(),
    task: task.trimStart().slice(0, 200).replace(/\s+/g, " ").trimEnd(),
    spec,
  };
  life.store.addChild(child);
  return admit(life, child, newRow(life, child, 1));
}

/** Gives an ended child a new run. */
export function registerRun(life: Lifecycle, child: ChildRow, mode: Mode): Run {
  move(life, child.id, mode);
  life.store.updateChild(child.id, { run: child.run + 1 });
  return admit(life, child, newRow(life, child, child.run + 1));
}

export function admit(life: Lifecycle, child: ChildRow, row: RunRow): Run {
  const run = new Run(life, child, row);
  life.store.saveRun(row);
  life.admit(run);
  return run;
}

/** The one place where a state changes. */
export function move(life: Lifecycle, id: string, state: State): void {
  const from = life.child(id).state;
  if (!TRANSITIONS[from].includes(state)) throw new Error(`Child ${id} cannot go from ${from} to ${state}.`);
  life.store.updateChild(id, { state });
}

function checkTreeLimits(life: Lifecycle, parent: ChildRow, { name, spec }: NewChild, by: Actor): void {
  const { depth, children } = parent.spec.limits;
  const refuse = (why: string): never => {
    throw new BroodError("refused", why);
  };
  const outcome = life.live.get(parent.id)?.row.outcome;
  if (life.isClosing(parent) || (by.child === parent.id && outcome?.state === "cancelled")) {
    refuse(`${parent.id} is being cancelled, so it gets no new children.`);
  }
  if (spec.partOfParent) return;
  if (parent.ancestors.length >= depth) {
    refuse(`This tree may go ${depth} levels deep (limits.depth), and is there. Do the work yourself.`);
  }
  if (!spec.group && life.store.treeSize(parent.root) >= children) {
    refuse(`This tree may have ${children} children (limits.children), and has them. Do the work yourself.`);
  }
  if (name !== undefined && life.store.children({ root: parent.root, name }).some(({ state }) => isLive(state))) {
    const advice = "Choose another name, or send that child a follow-up.";
    refuse(`This tree already has a child named "${name}", which is live. ${advice}`);
  }
}

function newRow({ clock }: Lifecycle, { id: child, spec: { agent } }: ChildRow, number: number): RunRow {
  return { child, number, agent, startedAt: clock.now(), generation: 0, inFlight: false, warnings: [] };
}
