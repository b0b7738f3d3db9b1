import type { Core } from "../features/feature.js";
import { type Environment, unlessHalted } from "../lifecycle/index.js";
import { resume } from "./resume.js";

/** Gives each of these children, which an earlier task had blocked, a new run. In a microtask, since a chain may be long. */
export function unblock(core: Core, children: string[], env: Environment | undefined): void {
  const { life } = core;
  async function restart(id: string): Promise<void> {
    await life.live.get(id)?.ended;
    const child = life.store.child(id);
    // Someone may have resumed or cancelled it meanwhile.
    if (!child || life.live.has(id) || life.isClosing(child) || !life.store.run(id, child.run)?.blockedBy) return;
    const by = { address: child.reportsTo, env: life.lastEnvironments.get(id) ?? env };
    await unlessHalted(life, () => resume(core, id, "background", by));
  }
  void Promise.allSettled(children.map(restart));
}
