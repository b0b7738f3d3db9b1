// An outside agent's children have no terminal, so only that agent can tell its user of their permission requests.
import { defuse } from "../../lifecycle/frame.js";
import type { Listing } from "../../supervisor/api.js";
import type { ToolCall } from "./tools/tool.js";

const LONGEST_QUOTE = 500;

/** A line for each open request, which from then on counts as told. */
export async function tellPendingRequests(call: ToolCall): Promise<string[]> {
  const { api, inbox, signal } = call;
  const outside = tellerOf(call);
  if (!outside) return [];
  const open = requestsIn(await api.list({ mine: true, inbox }, signal));
  outside.told = new Set(open.map(({ request }) => request));
  return open.map(
    ({ id, request, asks }) =>
      `${id} is held up, asking for ${defuse(JSON.stringify(asks.slice(0, LONGEST_QUOTE)))}. ` +
      `Ask the user to run \`brood approve ${request}\` or \`brood deny ${request}\`; do not run them yourself.`,
  );
}

/** Calls back once a request is open that the agent has not been told of. Rejects when the signal aborts. */
export async function watchForRequest(call: ToolCall, signal: AbortSignal, found: () => void): Promise<void> {
  const outside = tellerOf(call);
  if (!outside) return;
  for (let after: number | undefined; ; ) {
    const listing = await call.api.list({ mine: true, inbox: call.inbox, after }, signal);
    if (requestsIn(listing).some(({ request }) => !outside.told.has(request))) return found();
    after = listing.revision;
  }
}

/** An agent that is itself a child need not tell: its tree's requests show wherever that is followed. */
function tellerOf({ outside, self }: ToolCall): ToolCall["outside"] {
  return self ? undefined : outside;
}

function requestsIn({ children }: Listing): { id: string; request: string; asks: string }[] {
  return children.flatMap(({ id, waiting: { request, asks = "" } = {} }) => (request ? { id, request, asks } : []));
}
