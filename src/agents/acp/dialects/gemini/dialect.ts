import { type ClientContext, RequestError } from "@agentclientprotocol/sdk";
import { fail } from "../../../../lifecycle/failures/describe.js";
import { RunFailure } from "../../../../lifecycle/failures/errors.js";
import type { Usage } from "../../../../lifecycle/records.js";
import type { Dialect, Launch, OpenedSession } from "../../dialect.js";
import { dig, type Json, numberAt, textAt } from "../../json.js";
import { writePolicy } from "./policy.js";
import { watchRetries } from "./watch.js";

/** The mode in which Gemini asks before it acts. */
const ASKING = "default";

export async function gemini(launch: Launch): Promise<Dialect> {
  return {
    args: ["--policy", writePolicy(launch)],
    // Otherwise it starts a second copy of itself, with a larger heap.
    env: { GEMINI_CLI_NO_RELAUNCH: "true" },
    callLimit: 540_000,
    ownTool,
    tokensOf,
    ...(launch.mustAsk && { modes: [ASKING] }),
    async prepare(session, agent, heard) {
      if (launch.mustAsk) await makeItAsk(session, agent);
      if (textAt(session.response, "sessionId") === undefined) await outlastReplay(agent, heard);
    },
    watch: (turn) => watchRetries(turn, launch),
  };
}

/** Never by its title, which the model's arguments can shape. */
function ownTool(call: Json): string | undefined {
  const mcp = dig(call, "_meta", "gemini-cli", "mcp");
  return textAt(mcp, "server_name") === "brood" ? textAt(mcp, "tool_name") : undefined;
}

/** Its input already counts what was cached, and its output does not count thinking. */
function tokensOf(reply: Json): Usage {
  const count = (key: string): number => numberAt(reply, "result", "usage", key) ?? 0;
  return { inputTokens: count("inputTokens"), outputTokens: count("outputTokens") + count("thoughtTokens") };
}

async function makeItAsk({ id, response }: OpenedSession, agent: ClientContext): Promise<void> {
  const mode = textAt(response, "modes", "currentModeId") ?? ASKING;
  if (mode === ASKING) return;
  try {
    await agent.request("session/set_mode", { sessionId: id, modeId: ASKING });
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    const message = `Gemini would not leave the mode ${mode} for one in which it asks: ${error.message}`;
    throw new RunFailure(fail("launch", message, "Upgrade Gemini, or run it with --approve-all."));
  }
}

/**
 * A replay that goes on after the answer to `session/load` would pass for the next turn's words. It is over once a
 * request, which the agent need not know, comes back with no update ahead of it.
 */
async function outlastReplay(agent: ClientContext, heard: () => number): Promise<void> {
  let before: number;
  do {
    before = heard();
    await agent.request("_broodkit/ping", {}).catch((error: unknown) => {
      if (!(error instanceof RequestError)) throw error;
    });
  } while (heard() !== before);
}
