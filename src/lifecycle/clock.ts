/** All time comes from here, so that a test can order events without sleeping. */
export interface Clock {
  now(): number;
  /** Calls back once, unless the function it returns is called first. */
  after(ms: number, callback: () => void): () => void;
}

/** Node fires a longer timer at once. */
export const LONGEST_TIMER = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, callback) {
    const arm = (left: number): NodeJS.Timeout =>
      left <= LONGEST_TIMER
        ? setTimeout(callback, left)
        : setTimeout(() => {
            timer = arm(left - LONGEST_TIMER);
          }, LONGEST_TIMER);
    let timer = arm(ms);
    return () => clearTimeout(timer);
  },
};

export function isoTime(ms: number): string {
  return new Date(ms).toISOString();
}

/** Whether `work` was done in time. Rejects if it does so in time; a later rejection is dropped. */
export function within(clock: Clock, ms: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const disarm = clock.after(ms, () => resolve(false));
    work.finally(disarm).then(() => resolve(true), reject);
  });
}

/** Stops waiting for `work` when the signal aborts, and rejects with its reason. */
export function abortable<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.finally(() => signal.removeEventListener("abort", abort)).then(resolve, reject);
  });
}

/** A timer that counts only while it is running. It begins paused. */
export class Deadline {
  #pause: (() => void) | undefined;

  constructor(
    private readonly clock: Clock,
    private left: number,
    private readonly expired: () => void,
  ) {}

  resume(): void {
    if (this.#pause) return;
    const since = this.clock.now();
    const disarm = this.clock.after(Math.max(0, this.left), this.expired);
    this.#pause = () => {
      disarm();
      this.left -= this.clock.now() - since;
    };
  }

  pause(): void {
    this.#pause?.();
    this.#pause = undefined;
  }
}
