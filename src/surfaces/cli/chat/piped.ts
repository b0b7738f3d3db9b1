import { createInterface } from "node:readline";
import type { Child } from "../../../records.js";
import type { Api, Started } from "../../../supervisor/api.js";
import { ask } from "../daemon-link.js";
import { tell } from "../output.js";
import { runAndWait } from "../run-and-wait.js";
import { exitMessage, type LeadOptions, sendToLead } from "./lead.js";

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
      if (prompt !== "") await runAndWait((api: Api) => start(api, prompt), { json });
      if (process.exitCode) break;
    }
  } finally {
    process.stdin.destroy();
  }
  if (lead && !json) tell(exitMessage(lead, await ask("list", { under: lead.id })));
}
