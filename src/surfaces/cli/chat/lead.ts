import { createInterface } from "node:readline";
import { type Child, isLive } from "../../../records.js";
import type { Api, Listing, Requests, Started } from "../../../supervisor/api.js";
import { ask } from "../daemon-link.js";
import { stderr, tell } from "../output.js";
import { runAndWait } from "../run-and-wait.js";
import { childTable } from "../view/children.js";
import { indent } from "../view/text.js";

/** What a new lead is to be. */
export type LeadOptions = Omit<Requests["spawn"], "prompt" | "background">;

type Words = Pick<Requests["spawn"], "prompt" | "background">;

/** The first prompt makes the lead, and every other is a follow-up. */
export function sendToLead(api: Api, lead: Child | undefined, options: LeadOptions, message: Words): Promise<Started> {
  return lead ? api.send({ id: lead.id, ...message }) : api.spawn({ ...options, ...message, inPerson: true });
}

/** What still runs in the lead's tree, and the way back. */
export function exitMessage({ id }: Child, listing: Listing): string {
  const { colors, columns } = stderr;
  const back = `Return with ${colors.cyan(`brood chat ${id}`)}`;
  const children = listing.children.filter((child) => isLive(child.state));
  if (children.length === 0) return `${back}.`;
  const table = indent(childTable(children, { colors, columns: columns - 2 }));
  return `Still running:\n${table}\n${back}, or end it all with ${colors.cyan(`brood cancel ${id} --tree`)}.`;
}

/** Off a terminal: each line is a prompt, answered as `brood send` would, until a run does not complete. */
export async function chatFromPipe(leadOptions: LeadOptions, known: Child | undefined, json?: boolean): Promise<void> {
  let lead = known;
  const start = async (api: Api, prompt: string): Promise<Started> => {
    const started = await sendToLead(api, lead, leadOptions, { prompt });
    lead = started.child;
    return started;
  };
  try {
    for await (const line of createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY })) {
      const prompt = line.trim();
      if (prompt !== "") await runAndWait((api) => start(api, prompt), { json });
      if (process.exitCode) break;
    }
  } finally {
    process.stdin.destroy();
  }
  if (lead && !json) tell(exitMessage(lead, await ask("list", { under: lead.id })));
}
