import { BroodError } from "../failures/errors.js";
import { deliveryOf, isPrompt, type Lease, take, unread } from "./delivery.js";
import { type Actor, addressOf, isWithin, type Lifecycle } from "./lifecycle.js";
import type { Delivery, Report } from "./records.js";
import type { Address, RunId } from "./store.js";
import { REPORT_CHARACTERS_AT_ONCE, reportId, reportOf } from "./transcript.js";

export interface Wait {
  child: string;
  /** Wait for the run that carries this item, not for the current or last one. */
  prompt?: string;
  /** Or for this run. */
  run?: number;
  /** Race the run against its promotion. */
  foreground?: boolean;
  /** Read the report even as its parent. */
  peek?: boolean;
}

export interface Received<Value> {
  value: Value;
  lease?: Lease;
}

/** The parent takes the report from its inbox as this call's result. Anyone else only reads it. */
export async function waitForReport(
  life: Lifecycle,
  { child, prompt, run: wanted, foreground, peek }: Wait,
  by: Actor,
  signal: AbortSignal,
): Promise<Received<Report | "promoted">> {
  const { run: latest, root } = life.child(child);
  if (wanted && wanted > latest) throw new BroodError("not_found", `${child} has had no run ${wanted}.`);
  checkWait(life, child, by);
  bringEnvironment(life, root, by);

  const check = (): Received<Report | "promoted"> | undefined => {
    const live = life.live.get(child);
    const run =
      wanted ?? (prompt === undefined ? latest : (life.store.item(prompt)?.enteredRun ?? life.child(child).run));
    if (live?.row.number === run) return foreground && !live.call ? { value: "promoted" } : undefined;
    return peek ? { value: reportOf(life.store, { child, run }) } : receive(life, { child, run }, by);
  };
  return check() ?? lendSlot(life, by, child, () => life.changes.until(`state:${child}`, check, signal));
}

/** Takes the reports and messages that are unread. With `wait`, there is at least one. `also` names more inboxes. */
export async function takeInbox(
  life: Lifecycle,
  by: Actor,
  wait: boolean,
  signal: AbortSignal,
  also: () => Address[] = () => [],
): Promise<Received<Delivery[]>> {
  const check = (): Received<Delivery[]> | undefined => {
    const items = [by.address, ...also()]
      .flatMap((address) => unread(life.store, address))
      .filter((item) => !isPrompt(item));
    const value: Delivery[] = [];
    let room = REPORT_CHARACTERS_AT_ONCE;
    for (const item of items) {
      const delivery = deliveryOf(life.store, item);
      value.push(delivery);
      room -= delivery.text.length;
      if (room <= 0) break;
    }
    const lease = take(life, by, items.slice(0, value.length));
    if (lease) return { value, lease };
    return wait ? undefined : { value: [] };
  };
  if (wait) for (const run of life.liveChildren(by.address)) bringEnvironment(life, run.child.root, by);
  return check() ?? lendSlot(life, by, undefined, () => life.changes.until(by.address, check, signal));
}

/** Gives the caller's environment to the runs of a tree that lost theirs in a restart. */
export function bringEnvironment(life: Lifecycle, root: string, by: Actor): void {
  for (const run of life.withoutEnvironment) {
    if (run.child.root !== root || !by.env) continue;
    run.env = by.env;
    life.withoutEnvironment.delete(run);
    life.changes.announce(`state:${run.child.id}`);
  }
}

/** A child that has to wait inside a turn says so, and lends its slot meanwhile. */
export async function lendSlot<Value>(
  life: Lifecycle,
  by: Actor,
  child: string | undefined,
  wait: () => Promise<Value>,
): Promise<Value> {
  const waiter = by.child === undefined ? undefined : life.live.get(by.child);
  if (!waiter?.turn || waiter.turn !== by.turn) return wait();

  const edge = child === undefined ? undefined : { child };
  if (edge) waiter.awaiting.add(edge);
  const goOn = waiter.waitOn({ on: "children" });
  const forget = waiter.turn.onSettled(goOn);
  try {
    return await wait();
  } finally {
    if (edge) waiter.awaiting.delete(edge);
    forget();
    goOn();
  }
}

/** A wait that could never end is refused. */
export function checkWait(life: Lifecycle, child: string, by: Actor): void {
  if (by.child === undefined) return;
  if (isWithin(life.child(by.child), child) || dependsOn(life, child, by.child, new Set())) {
    throw new BroodError("refused", `${by.child} cannot wait for ${child}, which cannot end before it does.`);
  }
}

function dependsOn(life: Lifecycle, child: string, waiter: string, seen: Set<string>): boolean {
  const run = life.live.get(child);
  if (!run || seen.has(child)) return false;
  seen.add(child);
  const children = [...life.liveChildren(addressOf(child))].map((other) => other.child.id);
  const awaited = [...run.awaiting].map((edge) => edge.child);
  return child === waiter || [...children, ...awaited].some((next) => dependsOn(life, next, waiter, seen));
}

function receive(life: Lifecycle, of: RunId, by: Actor): Received<Report> {
  const item = life.store.item(reportId(of));
  const lease = item?.to === by.address && item.state === "unread" ? take(life, by, [item]) : undefined;
  const report = reportOf(life.store, of);
  return { value: lease && item?.repeated ? { ...report, repeated: true } : report, lease };
}
