import { type Child, isLive } from "../../../records.js";
import type { Api, Listing, Requests, Started } from "../../../supervisor/api.js";
import { stderr } from "../output.js";
import { childTable } from "../view/children.js";
import { indent } from "../view/text.js";

/** What a new lead is to be. */
export type LeadOptions = Omit<Requests["spawn"], "prompt" | "background">;

/** The first prompt makes the lead, and every other is a follow-up. */
export function sendToLead(
  api: Api,
  lead: Child | undefined,
  leadOptions: LeadOptions,
  message: { prompt: string; background?: boolean },
): Promise<Started> {
  return lead ? api.send({ id: lead.id, ...message }) : api.spawn({ ...leadOptions, ...message, inPerson: true });
}

/** What still runs in the lead's tree, and the way back. */
export function exitMessage({ id }: Child, listing: Listing): string {
  const { colors, columns } = stderr;
  const back = `Return with ${colors.cyan(`brood chat ${id}`)}`;
  const children = listing.children.filter((child: Child) => isLive(child.state));
  if (children.length === 0) return `${back}.`;
  const table = indent(childTable({ ...listing, children }, { colors, columns: columns - 2 }));
  return `Still running:\n${table}\n${back}, or end it all with ${colors.cyan(`brood cancel ${id} --tree`)}.`;
}
