import type { Changes } from "./changes.js";
import type { Clock, Deadline } from "./clock.js";
import type { Environment, Session } from "./driver.js";
import type { Waiting } from "./records.js";
import { Scope } from "./release.js";
import type { Turn } from "./settlement.js";
import { type Slots, UNLIMITED } from "./slots.js";
import type { Address, ChildRow, Lineage, RunRow, Store } from "./store.js";

export interface Services {
  readonly store: Store;
  readonly clock: Clock;
  readonly slots: Slots;
  readonly changes: Changes;
}

/** While a run waits on one of these, it holds no slot. */
const WITHOUT_SLOT: Waiting["on"][] = ["children", "permission", "answer"];
/** And on one of these, its timeout does not count. */
const OFF_THE_CLOCK: Waiting["on"][] = ["slot", "permission", "answer"];

/** A run that has not been published yet: its stored row, and all of it that cannot be stored. */
export class Run {
  readonly child: Lineage;
  readonly scope: Scope;
  /** Of its timeout, if it has one. */
  deadline: Deadline | undefined;
  /** The turn in flight. */
  turn: Turn | undefined;
  /** The session that has been given that turn's prompt. */
  prompted: Session | undefined;
  /** The scope of its latest session. Once that is released, its next turn opens another. */
  sessionScope: Scope | undefined;
  /** That of the caller that asked for it. Absent after a restart, until a caller brings one. */
  env: Environment | undefined;
  /** The call that started it, for as long as it is in the foreground. */
  call: { readonly address: Address } | undefined;
  /** The runs that it cancelled with itself, which end before it does. */
  readonly cancelled: Run[] = [];
  /** The children that its calls are waiting for. */
  readonly awaiting = new Set<{ child: string }>();
  /** Resolves once it is published. Never rejects. */
  ended: Promise<void> = Promise.resolve();

  readonly slot: { tree: string; limit: number; share?: number; priority?: number };
  #waits: Waiting[] = [];

  constructor(
    private readonly services: Services,
    { id, ancestors, root, reportsTo, spec }: ChildRow,
    readonly row: RunRow,
  ) {
    this.child = { id, ancestors, root, reportsTo };
    this.slot = {
      tree: spec.group?.id ?? root,
      limit: spec.partOfParent || (spec.remote && !spec.group) ? UNLIMITED : spec.limits.concurrency,
      share: spec.group?.concurrency,
    };
    this.scope = new Scope(services.clock, (warning) => this.warn(warning));
    this.scope.defer(() => services.slots.leave(this.slot));
  }

  /** What a person can act on comes first. */
  get waiting(): Waiting | undefined {
    if (this.row.outcome) return undefined;
    return this.#waits.find(({ request }) => request) ?? this.#waits.at(-1);
  }

  waitsFor(...reasons: Waiting["on"][]): boolean {
    return this.#waits.some(({ on }) => reasons.includes(on));
  }

  save(changes: Partial<RunRow>): void {
    this.services.store.saveRun(Object.assign(this.row, changes));
  }

  /** Adds fields to its report, or takes them away with `undefined`. */
  report(extras: RunRow["extras"]): void {
    if (!this.scope.released) this.save({ extras: { ...this.row.extras, ...extras } });
  }

  warn(warning: string): void {
    if (this.scope.released || this.row.warnings.includes(warning)) return;
    this.save({ warnings: [...this.row.warnings, warning] });
  }

  /** Shows it as waiting until the function it returns is called. */
  waitOn(waiting: Waiting, lendsSlot = WITHOUT_SLOT.includes(waiting.on)): () => void {
    const { slots, changes } = this.services;
    const countOn = OFF_THE_CLOCK.includes(waiting.on) ? this.deadline?.hold() : undefined;
    this.#waits.push(waiting);
    if (lendsSlot) slots.leave(this.slot);
    changes.announce("tree");
    return () => {
      if (!this.#waits.includes(waiting)) return;
      this.#waits = this.#waits.filter((other) => other !== waiting);
      countOn?.();
      if (lendsSlot && !this.waitsFor(...WITHOUT_SLOT) && !this.row.outcome) slots.reclaim(this.slot);
      changes.announce("tree");
    };
  }

  async during<Value>(waiting: Waiting, work: () => Promise<Value>): Promise<Value> {
    const done = this.waitOn(waiting);
    try {
      return await work();
    } finally {
      done();
    }
  }
}
