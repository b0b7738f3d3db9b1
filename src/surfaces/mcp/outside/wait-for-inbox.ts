import { setTimeout as sleep } from "node:timers/promises";
import type { Delivery } from "../../../records.js";
import type { Api, Listing, Taken } from "../../../supervisor/api.js";
import type { HostRegistry } from "./host-registry.js";

/** The daemon is followed. This is for the host and its servers, whose exit nothing tells a process that is no parent. */
const POLL_MS = 250;

/**
 * A hook's wait for one of its host's inboxes to hold something, which it takes. It gives nothing once no child is
 * left to wait for, the host is gone, or a later hook has replaced this one.
 */
export async function waitForInbox(
  api: Api,
  registry: HostRegistry,
  inboxes: () => string[],
  wait: boolean,
): Promise<Taken<Delivery[]>> {
  const shouldGoOn = (): boolean => registry.hostIsRunning && (!wait || registry.isActiveHook);
  for (;;) {
    // Listed before the inboxes are read, so that the report of a child that ends in between is not missed.
    const listings = await Promise.all(inboxes().map((inbox) => api.list({ mine: true, inbox })));
    // A report belongs to the tool call that may be waiting for it.
    while (wait && shouldGoOn() && registry.someServerIsCalling) await sleep(POLL_MS);
    if (!shouldGoOn()) return { value: [] };
    for (const inbox of inboxes()) {
      const taken = await api.inbox({ inbox });
      if (taken.value.length > 0) return taken;
    }
    if (!wait || listings.every(({ children }) => children.length === 0)) return { value: [] };
    await untilChange(api, listings, shouldGoOn);
  }
}

async function untilChange(api: Api, listings: Listing[], shouldGoOn: () => boolean): Promise<void> {
  const done = new AbortController();
  const { signal } = done;
  const after = Math.min(...listings.map(({ revision }) => revision));
  // After a restart of the daemon, a wait is what brings these an environment.
  const needsCaller = listings.flatMap(({ children }) => children).find(({ waiting }) => waiting?.on === "caller");
  const resumed = needsCaller ? [api.wait({ id: needsCaller.id, peek: true }, signal)] : [];
  const untilStopped = async (): Promise<void> => {
    while (shouldGoOn()) await sleep(POLL_MS, undefined, { signal });
  };
  await Promise.race([api.list({ mine: true, after }, signal), ...resumed, untilStopped()]).finally(() => done.abort());
}
