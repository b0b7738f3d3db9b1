import type { Clock } from "./clock.js";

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
