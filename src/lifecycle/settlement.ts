// Law 3. Settled once.
import type { Outcome } from "./records.js";

/** How long an agent has to go quiet after its turn was settled for it. */
export const GRACE = 2000;

/** A redirected turn is cut short for a new prompt, and its run goes on. */
export type TurnResult = Outcome | { state: "redirected" };

/** One prompt and its one result. The answer, a diagnostic, a cancel, a deadline and an exit all call `settle`. */
export class Turn {
  readonly #controller = new AbortController();
  readonly #listeners = new Set<(result: TurnResult) => void>();
  #result: TurnResult | undefined;

  constructor(readonly generation: number) {}

  get result(): TurnResult | undefined {
    return this.#result;
  }

  /** Aborts when the turn ends in anything but success. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** The first call claims the turn, and all that follows from it happens before it returns. Later ones do nothing. */
  settle(result: TurnResult): void {
    if (this.#result) return;
    this.#result = result;
    for (const listener of [...this.#listeners].reverse()) listener(result);
    this.#listeners.clear();
    if (result.state !== "completed") this.#controller.abort();
  }

  /** How a loser lets go of its timer, request or gate. Listeners run newest first, and must not throw. */
  onSettled(listener: (result: TurnResult) => void): () => void {
    if (this.#result) listener(this.#result);
    else this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}
