import { EXIT_CODES } from "./exit-codes.js";

/** One Ctrl-C can arrive twice within this time: from the terminal, and from a wrapper such as npx. */
const ECHO_MS = 500;

/** Catches Ctrl-C and SIGTERM. A cancel always ends, but a daemon can be frozen, so a second one exits at once. */
export class Interrupts {
  #firstAt: number | undefined;
  #react: (() => void) | undefined;

  constructor() {
    process.on("SIGINT", this.#catch).on("SIGTERM", this.#catch);
  }

  get hasCome(): boolean {
    return this.#firstAt !== undefined;
  }

  /** Reacts now if it has already come. */
  onFirst(react: () => void): void {
    if (this.#firstAt === undefined) this.#react = react;
    else react();
  }

  /** Lets the signals end the process again, unless the echo of one may still be on its way. */
  release(): void {
    if (this.#firstAt === undefined) process.off("SIGINT", this.#catch).off("SIGTERM", this.#catch);
  }

  readonly #catch = (): void => {
    if (this.#firstAt === undefined) {
      this.#firstAt = performance.now();
      this.#react?.();
    } else if (performance.now() - this.#firstAt > ECHO_MS) {
      process.exit(EXIT_CODES.cancelled);
    }
  };
}
