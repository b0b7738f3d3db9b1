import { unpark } from "../features/limits/index.js";
import { deliveryOf, enter, type Run, spend, within } from "../lifecycle/index.js";
import type { Supervisor } from "./call.js";

const STEERING_LIMIT = 5000;

/**
 * Gets an unread item to the agent without waiting for its turn to end. An agent that cannot take it in mid-turn has
 * that turn cut short, and the next one carries it: the run goes on, so there is no report and no child is cancelled.
 */
export async function steer({ life }: Supervisor, run: Run, id: string): Promise<void> {
  const { turn, prompted } = run;
  const item = life.store.item(id);
  unpark(life, run);
  if (!turn || item?.state !== "unread") return;
  if (prompted?.steer) {
    enter(life, run, [item]);
    // While it is leased the run cannot complete, and no turn can carry it.
    life.store.saveItem({ ...item, state: "leased" });
    await life.store.saved();
    const text = item.content.type === "prompt" ? item.content.text : life.frame(deliveryOf(life.store, item));
    const steering = prompted.steer(text);
    const taken = (await within(life.clock, STEERING_LIMIT, steering)) && (await steering);
    if (taken) spend(life.store, item);
    else life.store.saveItem(item);
    life.changes.announce(item.to, "tree");
    if (taken) return;
  }
  turn.settle({ state: "redirected" });
}
