import QuickLRU from "quick-lru";
import { BroodError } from "../failures/errors.js";
import { Changes } from "./changes.js";
import type { Clock } from "./clock.js";
import type { Driver, Environment } from "./driver.js";
import type { RunHooks } from "./hooks.js";
import { Pacer } from "./pacer.js";
import type { Delivery } from "./records.js";
import type { Run, Services } from "./run.js";
import type { Turn } from "./settlement.js";
import { Slots } from "./slots.js";
import type { Address, ChildRow, Lineage, Store } from "./store.js";

/** What the seven laws act on: the store, and the runs that are live in this process. */
export class Lifecycle implements Services {
  readonly slots = new Slots();
  readonly changes = new Changes();
  /** A cancel may end thousands of runs. */
  readonly endings = new Pacer();
  /** By child: a child's runs never overlap. */
  readonly live = new Map<string, Run>();
  /** The tops of the subtrees that are being cancelled, in which nothing may start. */
  readonly closing = new Set<ReadonlySet<string>>();
  readonly withoutEnvironment = new Set<Run>();
  /** Of the children that ended most recently, for when they are woken. */
  readonly lastEnvironments = new QuickLRU<string, Environment>({ maxSize: 256 });
  hooks: readonly RunHooks[] = [];
  stopped = false;
  halted = false;
  readonly #liveChildren = new Map<Address, Set<Run>>();

  constructor(
    readonly store: Store,
    readonly clock: Clock,
    readonly driver: Driver,
    /** Puts a report or a message as a model reads it. */
    readonly frame: (delivery: Delivery) => string,
  ) {}

  child(id: string): ChildRow {
    const child = this.store.child(id);
    if (!child) throw new BroodError("not_found", `There is no child ${id}.`);
    return child;
  }

  liveChildren(parent: Address): ReadonlySet<Run> {
    return this.#liveChildren.get(parent) ?? new Set();
  }

  isClosing(child: Lineage): boolean {
    return this.stopped || [...this.closing].some((tops) => isWithinAny(child, tops));
  }

  admit(run: Run): void {
    const { id, reportsTo } = run.child;
    this.live.set(id, run);
    this.#liveChildren.set(reportsTo, (this.#liveChildren.get(reportsTo) ?? new Set()).add(run));
  }

  dismiss(run: Run): void {
    const { id, reportsTo } = run.child;
    const siblings = this.#liveChildren.get(reportsTo);
    this.live.delete(id);
    this.withoutEnvironment.delete(run);
    if (run.env) this.lastEnvironments.set(id, run.env);
    else this.lastEnvironments.delete(id);
    if (siblings?.delete(run) && siblings.size === 0) this.#liveChildren.delete(reportsTo);
  }
}

/** Who makes a call: a child, or a caller. */
export interface Actor {
  readonly address: Address;
  readonly child?: string;
  /** The child's turn in which the call was made. */
  readonly turn?: Turn;
  readonly env: Environment | undefined;
}

export function addressOf(child: string): Address {
  return `child:${child}`;
}

/** Nothing, if it is a caller's inbox. */
export function childAt(inbox: Address): string | undefined {
  return inbox.startsWith("child:") ? inbox.slice("child:".length) : undefined;
}

/** Whether it is `top` or one of its descendants. */
export function isWithin(child: Lineage, top: string): boolean {
  return child.id === top || child.ancestors.includes(top);
}

export function isWithinAny(child: Lineage, tops: ReadonlySet<string>): boolean {
  return tops.has(child.id) || child.ancestors.some((id) => tops.has(id));
}
