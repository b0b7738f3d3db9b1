import { abortable, isoTime } from "./clock.js";
import type { Lifecycle } from "./lifecycle.js";
import type { Run } from "./run.js";

/** Timers stand still while a machine sleeps, so a parked run looks at the clock this often. */
const LOOK_EVERY = 60_000;

/** Waits for what a run needs before it opens a session: the end of its parking, an environment, and a slot. */
export async function untilReady(life: Lifecycle, run: Run): Promise<void> {
  const { changes, driver, slots } = life;
  const { id } = run.child;
  const { signal } = run.scope;
  const { parkedUntil } = run.row;
  signal.throwIfAborted();
  if (parkedUntil !== undefined) {
    slots.leave(run.slot);
    await run.during({ on: "provider", until: isoTime(parkedUntil) }, () => sitOut(life, run));
  }
  if (!run.env && driver.needsEnvironment(life.child(id))) {
    slots.leave(run.slot);
    await run.during({ on: "caller" }, () => changes.until(`state:${id}`, () => run.env, signal));
  }
  signal.throwIfAborted();
  let granted = (): void => undefined;
  const slot = new Promise<void>((resolve) => {
    granted = resolve;
  });
  if (!slots.request(run.slot, granted)) await run.during({ on: "slot" }, () => abortable(slot, signal));
  signal.throwIfAborted();
}

/** Lets a parked run go on at once. */
export function unpark(life: Lifecycle, run: Run): void {
  run.save({ parkedUntil: undefined });
  life.changes.announce(`state:${run.child.id}`);
}

async function sitOut(life: Lifecycle, run: Run): Promise<void> {
  const { clock, changes } = life;
  let disarm = (): void => undefined;
  const look = (): void => {
    const left = (run.row.parkedUntil ?? 0) - clock.now();
    if (left > 0) disarm = clock.after(Math.min(left, LOOK_EVERY), look);
    else unpark(life, run);
  };
  look();
  const isOver = (): true | undefined => run.row.parkedUntil === undefined || undefined;
  await changes.until(`state:${run.child.id}`, isOver, run.scope.signal).finally(() => disarm());
}
