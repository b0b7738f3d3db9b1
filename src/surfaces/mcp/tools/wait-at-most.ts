import { setMaxListeners } from "node:events";
import { watchForRequest } from "../pending-requests.js";
import type { ToolCall } from "./tool.js";

/**
 * Gives `work` that long, or until there is a request to tell of, then aborts it and resolves with nothing. Whatever it
 * left waiting is aborted either way.
 */
export async function waitAtMost<Value>(
  call: ToolCall,
  ms: number,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value | undefined> {
  const { signal } = call;
  const patience = new AbortController();
  const end = (): void => patience.abort();
  const timer = setTimeout(end, ms);
  // Not before `work` has begun: a foreground wait must start for its end to promote the child.
  if (signal?.aborted) queueMicrotask(end);
  const stop = signal && !signal.aborted ? AbortSignal.any([signal, patience.signal]) : patience.signal;
  setMaxListeners(0, stop);
  // Whatever breaks this breaks `work` too.
  watchForRequest(call, stop, end).catch(() => undefined);
  try {
    return await work(stop);
  } catch (error) {
    if (!stop.aborted) throw error;
    signal?.throwIfAborted();
    return undefined;
  } finally {
    clearTimeout(timer);
    end();
  }
}
