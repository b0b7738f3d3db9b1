import { setImmediate as nextTick } from "node:timers/promises";
import type { Actor, Environment, Lease, Lifecycle, Received, Run, Turn } from "../lifecycle/index.js";
import { addressOf, BroodError, promote, unlessHalted } from "../lifecycle/index.js";
import { withVariables } from "../system/environment.js";

export interface Identity {
  /** Its BROOD_CHILD_ID or BROOD_INBOX says whom the caller speaks for. */
  env: Environment;
  cwd: string;
}

export interface Who {
  /** The child that it speaks for, if any. Otherwise it speaks for `inbox`. */
  child?: string;
  /** The one turn of that child in which it acts. Without it, each call belongs to the turn then in flight. */
  turn?: Turn;
  inbox?: string;
  env: Environment | undefined;
  cwd: string;
}

export interface Taken<Value> {
  value: Value;
  /** Present when the value was taken from the caller's inbox, and is to be acknowledged. */
  lease?: number;
}

/** One client of the supervisor, and what it has open: its foreground runs, and what it has taken from an inbox. */
export class Caller {
  readonly #foreground = new Set<Run>();
  readonly #leases = new Map<number, Lease>();
  readonly #calls = new Set<AbortController>();
  readonly #onLeaving: (() => void)[] = [];
  #leaseCount = 0;
  #left = false;

  constructor(
    private readonly life: Lifecycle,
    readonly who: Who,
  ) {}

  /** Who makes a call now. A call that names an `inbox` speaks for that one, and its `variables` go on top. */
  actor(inbox?: string, variables?: Environment): Actor {
    const { child, turn } = this.who;
    const env = variables ? withVariables(this.who.env ?? process.env, variables) : this.who.env;
    if (child === undefined) return { address: `caller:${inbox ?? this.who.inbox ?? "user"}`, env };
    if (!this.life.store.child(child)) {
      throw new BroodError("not_found", `BROOD_CHILD_ID is ${child}, and this home has no such child. Unset it.`);
    }
    return { address: addressOf(child), child, turn: turn ?? this.life.live.get(child)?.turn, env };
  }

  /** Runs one call, with a signal that also aborts when this caller leaves. */
  async call<Value>(signal: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
    if (this.#left) throw closed();
    signal?.throwIfAborted();
    const call = new AbortController();
    const abort = (): void => call.abort(signal?.reason);
    signal?.addEventListener("abort", abort);
    this.#calls.add(call);
    try {
      return await work(call.signal);
    } finally {
      this.#calls.delete(call);
      signal?.removeEventListener("abort", abort);
    }
  }

  holdInForeground(run: Run): void {
    if (this.#left) promote(this.life, run);
    this.#foreground.add(run);
    void run.ended.then(() => this.#foreground.delete(run));
  }

  /** The call that waited for this child has ended some other way than with its report. */
  stopWaiting(child: string): void {
    const run = this.life.live.get(child);
    if (run && this.#foreground.has(run)) promote(this.life, run);
  }

  /** Hands over what was received once that is stored, unless nobody is there for it by then. */
  async handOver<Value>({ value, lease }: Received<Value>, signal: AbortSignal): Promise<Taken<Value>> {
    await this.life.store.saved();
    if (!lease) return { value };
    if (signal.aborted) lease.abandon();
    signal.throwIfAborted();
    this.#leases.set(++this.#leaseCount, lease);
    return { value, lease: this.#leaseCount };
  }

  acknowledge(lease: number, received: boolean): void {
    if (received) this.#leases.get(lease)?.acknowledge();
    else this.#leases.get(lease)?.abandon();
    this.#leases.delete(lease);
  }

  /** Lets open calls finish. A call takes a tick for each commit, so one that outlasts several is only waiting. */
  async quiet(): Promise<void> {
    for (let tick = 0; tick < 8 && this.#calls.size > 0; tick++) await nextTick();
  }

  onLeave(act: () => void): void {
    this.#onLeaving.push(act);
  }

  leave(): void {
    this.#left = true;
    for (const act of this.#onLeaving.splice(0)) act();
    for (const call of this.#calls) call.abort(closed());
    for (const run of this.#foreground) unlessHalted(this.life, () => promote(this.life, run));
    for (const lease of this.#leases.values()) lease.abandon();
    this.#leases.clear();
  }
}

function closed(): BroodError {
  return new BroodError("unavailable", "The supervisor is closed.");
}
