import { type ClientContext, RequestError } from "@agentclientprotocol/sdk";
import { printable, someOf } from "../../lifecycle/index.js";
import { listAt, textAt } from "./json.js";
import { valuesOf } from "./session-options.js";

/** Sets a session's reasoning effort, from the options that the agent has last `told`. Gives a warning if it cannot. */
export async function chooseEffort(
  agent: ClientContext,
  sessionId: string,
  told: unknown,
  wanted: string,
): Promise<string | undefined> {
  const option = listAt(told, "configOptions").find((each) => textAt(each, "category") === "thought_level");
  const configId = textAt(option, "id");
  const levels = valuesOf(option).map(({ value }) => value);
  const value = levels.find((level) => level.toLowerCase() === wanted.toLowerCase());
  const leftOut = (why: string): string => printable(`The effort ${wanted} is left out: ${why}.`);
  if (configId === undefined || levels.length === 0) return leftOut("the agent offers no levels with this model");
  if (value === undefined) return leftOut(`with this model the agent offers only ${someOf(levels, 12)}`);
  try {
    await agent.request("session/set_config_option", { sessionId, configId, value });
    return undefined;
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    return leftOut(`the agent refused it (${error.message})`);
  }
}
