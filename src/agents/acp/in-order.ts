/** Runs steps in the order given: each at once, unless an earlier one is still waiting for something. */
export class InOrder {
  /** Resolves when the steps so far are done. Absent if they are. */
  pending: Promise<void> | undefined;

  /** `onFault` hears of a step that fails when its caller is gone. */
  constructor(private readonly onFault: (error: unknown) => void) {}

  run(step: () => unknown): void {
    const work = this.pending ? this.pending.then(step) : step();
    if (!(work instanceof Promise)) return;
    const pending = work.catch(this.onFault).then(() => {
      if (this.pending === pending) this.pending = undefined;
    });
    this.pending = pending;
  }
}
