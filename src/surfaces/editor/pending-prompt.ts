import type { Message, Outcome } from "../../records.js";

/** A prompt of the editor's. It is answered by the end of the turn that carries it, which may not be the next one. */
export class PendingPrompt {
  readonly outcome: Promise<Outcome>;
  resolve!: (outcome: Outcome) => void;
  reject!: (error: unknown) => void;
  readonly #sentAt: Promise<number>;
  #entered = false;

  /** `sentAt` is where the transcript stood before it. */
  constructor(
    private readonly text: string,
    sentAt: Promise<number>,
  ) {
    this.outcome = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
    this.#sentAt = sentAt.catch((error: unknown) => {
      this.reject(error);
      return Number.POSITIVE_INFINITY;
    });
  }

  /** Whether a message is this very prompt, which the editor shows already. */
  async isEcho({ kind, text }: Message, position: number): Promise<boolean> {
    if (this.#entered || kind !== "prompt" || text !== this.text) return false;
    this.#entered = position > (await this.#sentAt);
    return this.#entered;
  }

  /** A cancel also ends the wait for a prompt that no turn has carried yet. */
  async isAnsweredBy({ state }: Outcome, position: number): Promise<boolean> {
    return this.#entered || (state === "cancelled" && position > (await this.#sentAt));
  }
}
