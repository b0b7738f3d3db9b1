import { BroodError, type Delivery } from "../../lifecycle/index.js";
import type { Api } from "../../supervisor/api.js";
import { accept } from "./handle.js";

export interface InboxOptions {
  /** If there are none, wait for one. */
  wait?: boolean;
  signal?: AbortSignal;
  /**
   * Called with the items, if there are any. They leave the inbox only when it has resolved. If it throws or the
   * program dies, they come again.
   */
  handle?(items: Delivery[]): unknown;
}

export async function takeInbox(api: Api, inbox: string | undefined, options: InboxOptions): Promise<Delivery[]> {
  const { wait, signal, handle } = options;
  if (handle !== undefined && typeof handle !== "function") {
    throw new BroodError("usage", "inbox: handle must be a function, which is given the items.");
  }
  const taken = await api.inbox({ inbox, wait }, signal);
  try {
    if (taken.value.length > 0) await handle?.(taken.value);
  } catch (error) {
    // A supervisor that has closed meanwhile has put them back itself.
    if (taken.lease !== undefined) await Promise.allSettled([api.acknowledge({ lease: taken.lease, received: false })]);
    throw error;
  }
  return accept(api, taken);
}
