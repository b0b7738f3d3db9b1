import { setMaxListeners } from "node:events";
import { defuse } from "../../../lifecycle/frame.js";
import { commandsFor } from "../../answers.js";
import { type Pending, pendingOf } from "../../pending.js";
import type { ToolCall } from "./tool.js";

const LONGEST_QUOTE = 500;

/**
 * A line for each open request, which from then on counts as told.
 * An outside agent's children have no terminal, so only that agent can tell its user of their requests.
 */
export async function tellPendingRequests(call: ToolCall): Promise<string[]> {
  const { api, inbox, signal } = call;
  const outside = tellerOf(call);
  if (!outside) return [];
  const open = await pendingOf(api, (await api.list({ mine: true, inbox }, signal)).children, signal);
  outside.told = new Set(open.map(({ request }) => request.id));
  return open.map(describe);
}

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

/** Calls back once a request is open that the agent has not been told of. Rejects when the signal aborts. */
async function watchForRequest(call: ToolCall, signal: AbortSignal, found: () => void): Promise<void> {
  const outside = tellerOf(call);
  if (!outside) return;
  for (let after: number | undefined; ; ) {
    const listing = await call.api.list({ mine: true, inbox: call.inbox, after }, signal);
    const open = await pendingOf(call.api, listing.children, signal);
    if (open.some(({ request }) => !outside.told.has(request.id))) return found();
    after = listing.revision;
  }
}

/** An agent that is itself a child need not tell: its tree's requests show wherever that is followed. */
function tellerOf({ outside, self }: ToolCall): ToolCall["outside"] {
  return self ? undefined : outside;
}

function describe({ request }: Pending): string {
  const { child, kind, asks, options } = request;
  const quoted = (text: string): string => defuse(JSON.stringify(text.slice(0, LONGEST_QUOTE)));
  const advice = `Ask the user to run ${commandsFor(request)}`;
  if (kind === "permission")
    return `${child} is held up, asking for ${quoted(asks)}. ${advice}; do not run them yourself.`;
  const choice = options ? ` Its options are ${options.map(quoted).join(", ")}.` : "";
  return `${child} is held up, asking the user ${quoted(asks)}.${choice} ${advice}; do not answer it yourself.`;
}
