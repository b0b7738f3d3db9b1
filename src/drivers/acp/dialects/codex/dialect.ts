import { fail } from "../../../../failures/describe.js";
import { RunFailure } from "../../../../failures/errors.js";
import type { Dialect, Launch } from "../../dialect.js";
import { dig, isRecord, type Json } from "../../json.js";
import { chooseMode, mcpToolOf } from "./permissions.js";
import { checkRules } from "./rules.js";
import { watchThread } from "./watch.js";

/** Codex acts inside a sandbox and asks only to leave it, and it ends most failed turns as if they had gone well. */
export async function codex(launch: Launch): Promise<Dialect> {
  const { seat, env, mustAsk } = launch;
  if (mustAsk) checkRules(launch);
  return {
    env: { CODEX_CONFIG: withoutSubagents(env.CODEX_CONFIG) },
    // Its default model calls tools from a script, and stops waiting for that after 30 s.
    callLimit: 25_000,
    ownTool(call, request) {
      const mcp = mcpToolOf(call, request);
      return mcp?.server === "brood" ? mcp.tool : undefined;
    },
    // It gives an MCP call the kind `execute`, which a rule meant for commands would match.
    correctCall(call, request) {
      const mcp = mcpToolOf(call, request);
      return mcp ? { kind: "other", title: `${mcp.server}_${mcp.tool}` } : call;
    },
    prepare: (session, agent) => chooseMode(session, agent, launch),
    watch: (turn) => watchThread(turn, seat, env.TZ),
  };
}

/** Its own subagents' failures and tokens never reach us. Children delegate through broodkit. */
function withoutSubagents(inherited: string | undefined): string {
  const config = configIn(inherited || "{}");
  const table = (name: string, change: Json): Json => {
    const before = dig(config, name);
    return { [name]: { ...(isRecord(before) && before), ...change } };
  };
  return JSON.stringify({
    ...config,
    ...table("agents", { enabled: false }),
    ...table("features", { multi_agent_v2: false }),
  });
}

function configIn(variable: string): Json {
  const refusal = new RunFailure(fail("launch", "CODEX_CONFIG is not a JSON object.", "Correct it, or unset it."));
  try {
    const config: unknown = JSON.parse(variable);
    if (isRecord(config)) return config;
  } catch {
    throw refusal;
  }
  throw refusal;
}
