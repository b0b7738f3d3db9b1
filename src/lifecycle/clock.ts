/** All time comes from here, so that a test can order events without sleeping. */
export interface Clock {
  now(): number;
  /** Calls back once, unless the function it returns is called first. */
  after(ms: number, callback: () => void): () => void;
}

/** Node fires a longer timer at once. */
export const LONGEST_TIMER = 2 ** 31 - 1;

/** The most that a late timer waits for what has piled up to be read. */
const CATCH_UP = 1000;

/**
 * After a pause, such as a laptop's sleep, timers fire before anything is read. So a timer waits as long again as it
 * is late, and an answer that arrived in the meantime wins its race.
 */
export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, callback) {
    const due = Date.now() + ms;
    const arm = (left: number): NodeJS.Timeout => setTimeout(fire, Math.min(left, LONGEST_TIMER), left);
    const fire = (left: number): void => {
      const late = Math.min(Math.max(Date.now() - due, 0), CATCH_UP);
      timer = left > LONGEST_TIMER ? arm(left - LONGEST_TIMER) : setTimeout(callback, late);
    };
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

/** A timer that counts only while nothing holds it. */
export class Deadline {
  #holds = 0;
  #pause: () => void;

  constructor(
    private readonly clock: Clock,
    private left: number,
    private readonly expired: () => void,
  ) {
    this.#pause = this.#resume();
  }

  /** Stops it until the function that this returns is called, once. */
  hold(): () => void {
    if (this.#holds++ === 0) this.#pause();
    return () => {
      if (--this.#holds === 0) this.#pause = this.#resume();
    };
  }

  #resume(): () => void {
    const since = this.clock.now();
    const disarm = this.clock.after(Math.max(0, this.left), this.expired);
    return () => {
      disarm();
      this.left -= this.clock.now() - since;
    };
  }
}

/** Rejects as soon as the signal aborts. */
export async function sleep(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  if (ms <= 0) return signal.throwIfAborted();
  let disarm: (() => void) | undefined;
  const timer = new Promise<void>((resolve) => {
    disarm = clock.after(ms, resolve);
  });
  await abortable(timer, signal).finally(disarm);
}
