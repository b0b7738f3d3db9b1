import { addAbortListener, setMaxListeners } from "node:events";
import { BroodError } from "../../lifecycle/index.js";

/** Throws unless work may begin under this signal. */
export function checkSignal(signal: AbortSignal | undefined): void {
  if (signal !== undefined && !(signal instanceof AbortSignal))
    throw new BroodError("usage", "signal: expected an AbortSignal, such as an AbortController's `signal`.");
  signal?.throwIfAborted();
}

/** Calls `cancel` when the signal aborts, or at once if it has. Gives the function that stops listening. */
export function cancelOnAbort(signal: AbortSignal | undefined, cancel: () => Promise<unknown>): () => void {
  if (!signal) return () => undefined;
  // One signal for hundreds of children is no leak.
  setMaxListeners(0, signal);
  // It fails only if the supervisor or the child is gone, which a wait tells.
  const listening = addAbortListener(signal, () => void Promise.allSettled([cancel()]));
  return () => listening[Symbol.dispose]();
}
