import { type Clock, within } from "../../lifecycle/index.js";

const HEAD_START = 1000;
const MOST_AT_ONCE = 8;

/** Does tasks in order, one at a time, except that a slow one has only a head start on the next. */
export class Lane {
  readonly #running = new Set<Promise<void>>();
  #clear: Promise<unknown> = Promise.resolve();

  constructor(private readonly clock: Clock) {}

  /** Resolves when the task is done. It must not reject. */
  async run(task: () => Promise<void>): Promise<void> {
    const started = this.#clear.then(async () => {
      while (this.#running.size >= MOST_AT_ONCE) await Promise.race(this.#running);
      const done: Promise<void> = task().finally(() => this.#running.delete(done));
      this.#running.add(done);
      return { done };
    });
    this.#clear = started.then(({ done }) => within(this.clock, HEAD_START, done));
    await (await started).done;
  }
}
