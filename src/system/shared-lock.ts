import { abortable } from "../lifecycle/index.js";

/** A readers-writer lock. Whoever waits to have it alone goes before all who come later. */
export class SharedLock {
  readonly #sharing = new Set<Promise<unknown>>();
  /** Settles when all who have asked to have it alone are done. */
  #alone: Promise<unknown> = Promise.resolve();

  async shared<Value>(signal: AbortSignal, use: () => Promise<Value>): Promise<Value> {
    for (let awaited: unknown; awaited !== this.#alone; ) {
      awaited = this.#alone;
      await abortable(this.#alone, signal);
    }
    const result = use();
    this.#sharing.add(result);
    return result.finally(() => this.#sharing.delete(result));
  }

  alone<Value>(signal: AbortSignal, use: () => Promise<Value>): Promise<Value> {
    const free = this.#alone.then(() => Promise.allSettled(this.#sharing));
    const result = abortable(free, signal).then(use);
    this.#alone = Promise.allSettled([free, result]).then(() => undefined);
    return result;
  }
}
