// An outside agent's children have no terminal, so only that agent can tell its user of their permission requests.
// One that is itself a child need not: its tree's requests show wherever that is followed.
import { defuse } from "../lifecycle/frame.js";
import type { Listing } from "../supervisor/api.js";
import type { ToolCall } from "./tool.js";

const LONGEST_QUOTE = 500;

/** A line for each open request, which from then on counts as told. */
export async function tellHoldups({ api, inbox, outside, self, signal }: ToolCall): Promise<string[]> {
  if (!outside || self) return [];
  const open = requestsIn(await api.list({ mine: true, inbox }, signal));
  outside.told = new Set(open.map(({ request }) => request));
  return open.map(
    ({ id, request, asks }) =>
      `${id} is held up, asking for ${defuse(JSON.stringify(asks.slice(0, LONGEST_QUOTE)))}. ` +
      `Ask the user to run \`brood approve ${request}\` or \`brood deny ${request}\`; do not run them yourself.`,
  );
}

/** Resolves once a request is open that the agent has not been told of. */
export async function untilHoldup({ api, inbox, outside }: ToolCall, signal: AbortSignal): Promise<void> {
  for (let after: number | undefined; ; ) {
    const listing = await api.list({ mine: true, inbox, after }, signal);
    if (requestsIn(listing).some(({ request }) => !outside?.told.has(request))) return;
    after = listing.revision;
  }
}

function requestsIn({ children }: Listing): { id: string; request: string; asks: string }[] {
  return children.flatMap(({ id, waiting: { request, asks = "" } = {} }) => (request ? { id, request, asks } : []));
}
