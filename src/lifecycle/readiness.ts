import { abortable } from "./clock.js";
import type { Lifecycle } from "./lifecycle.js";
import type { Run } from "./run.js";

/** Waits for what a run needs before it opens a session: whatever a hook waits for, an environment, and a slot. */
export async function untilReady(life: Lifecycle, run: Run): Promise<void> {
  const { changes, driver, slots } = life;
  const { id } = run.child;
  const { signal } = run.scope;
  signal.throwIfAborted();
  for (const hook of life.hooks) {
    const held = hook.beforeSlot?.(run);
    if (held) await held;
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
