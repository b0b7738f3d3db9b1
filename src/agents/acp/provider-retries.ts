import { type Failure, type FailureKind, isoTime, type RunContext, type Turn } from "../../lifecycle/index.js";

/** Agents retry these too, though no retry can succeed. */
export const HOPELESS: FailureKind[] = ["auth", "billing", "model", "quota"];

/** What is known, during one turn, of a provider that is failing. */
export class ProviderRetries {
  /** The provider's last failure, unless the agent has made progress since. */
  latest: Failure | undefined;
  /** A failure that is sure to settle the turn, and is only having its details looked up. No reply outruns it. */
  certain: Failure | undefined;
  /** Counts the agent's signs of progress, by which a slow look-up can tell that it is out of date. */
  progress = 0;

  #stopWaiting: (() => void) | undefined;
  #disarm: (() => void) | undefined;

  constructor(
    private readonly context: RunContext,
    private readonly turn: Turn,
    readonly patience: number,
  ) {
    turn.onSettled(() => this.#release());
  }

  get waiting(): boolean {
    return this.#disarm !== undefined;
  }

  settle(error: Failure): void {
    this.turn.settle({ state: "failed", error });
  }

  /** The agent is trying again. Shows that, and settles the turn if the patience passes with no progress. */
  wait(failure: Failure, nextAttempt?: number): void {
    if (this.turn.result) return;
    this.latest = failure;
    // An agent repeats its partial text when it retries a stream that was cut.
    this.context.endMessage();
    this.#stopWaiting?.();
    this.#stopWaiting = this.context.waitOn({ on: "provider", ...(nextAttempt && { until: isoTime(nextAttempt) }) });
    if (this.#disarm) return;
    this.context.record({ kind: "notice", text: `The agent is trying its provider again: ${failure.message}` });
    this.#disarm = this.context.clock.after(this.patience, () => this.settle(this.latest ?? failure));
  }

  /** A turn's last error can come as words that name no cause. The attempt before it may have had one. */
  orLatest(failure: Failure): Failure {
    return failure.kind === "unknown" ? (this.latest ?? failure) : failure;
  }

  progressed(): void {
    this.progress++;
    this.latest = undefined;
    this.#release();
  }

  #release(): void {
    this.#stopWaiting?.();
    this.#disarm?.();
    this.#stopWaiting = undefined;
    this.#disarm = undefined;
  }
}
