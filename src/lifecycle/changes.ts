import type { Address } from "./store.js";

/** `state` is a child's state, run and environment; `tree` is anything that a listing shows. */
type Topic = `state:${string}` | `transcript:${string}` | Address | "tree";

/** Tells whoever waits that something may have changed. What has changed, they read for themselves. */
export class Changes {
  /** Counts announcements of `tree`. */
  revision = 0;
  readonly #listeners = new Map<Topic, Set<() => void>>();

  announce(...topics: Topic[]): void {
    for (const topic of topics) {
      if (topic === "tree") this.revision++;
      for (const listener of this.#listeners.get(topic) ?? []) listener();
    }
  }

  announceAll(): void {
    this.announce("tree", ...this.#listeners.keys());
  }

  listen(topic: Topic, listener: () => void): () => void {
    const listeners = this.#listeners.get(topic) ?? new Set();
    this.#listeners.set(topic, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(topic);
    };
  }

  /**
   * Resolves with the first value that `check` gives. It is called now and within each announcement, so what it
   * sees and what it does about it are one step. Rejects with what it throws, or with the reason of a signal.
   */
  until<Value>(topic: Topic, check: () => Value | undefined, ...signals: (AbortSignal | undefined)[]): Promise<Value> {
    return new Promise((resolve, reject) => {
      const look = (): void => {
        try {
          for (const signal of signals) signal?.throwIfAborted();
          const value = check();
          if (value === undefined) return;
          resolve(value);
        } catch (error) {
          reject(error);
        }
        stop();
        for (const signal of signals) signal?.removeEventListener("abort", look);
      };
      const stop = this.listen(topic, look);
      for (const signal of signals) signal?.addEventListener("abort", look);
      look();
    });
  }
}
