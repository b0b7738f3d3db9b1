import { fail } from "../../../../lifecycle/failures/describe.js";
import { RunFailure } from "../../../../lifecycle/failures/errors.js";
import type { Dialect, Launch } from "../../dialect.js";
import { dig, isRecord, type Json } from "../../json.js";
import { chooseMode, mcpToolOf } from "./permissions.js";
import { checkRules } from "./rules.js";
import { watchThread } from "./watch.js";

const CONFIG = {
  // Its own subagents' failures and tokens never reach us. Children delegate through broodkit.
  agents: { enabled: false },
  features: {
    multi_agent_v2: false,
    // Otherwise the model has to search for our tools, and calls them from a script that it waits only 30 s for.
    code_mode: { direct_only_tool_namespaces: ["mcp__brood"] },
  },
};

/** Codex acts inside a sandbox and asks only to leave it, and it ends most failed turns as if they had gone well. */
export async function codex(launch: Launch): Promise<Dialect> {
  const { context, env, mustAsk } = launch;
  if (mustAsk) checkRules(launch);
  return {
    env: { CODEX_CONFIG: JSON.stringify(laidOver(configIn(env.CODEX_CONFIG || "{}"), CONFIG)) },
    callLimit: 240_000,
    ownTool(call, request) {
      const mcp = mcpToolOf(call, request);
      return mcp?.server === "brood" ? mcp.tool : undefined;
    },
    // It gives an MCP call the kind `execute`, which a rule meant for commands would match.
    correctCall(call, request) {
      const mcp = mcpToolOf(call, request);
      return mcp ? { kind: "other", title: `${mcp.server}_${mcp.tool}` } : call;
    },
    modes: mustAsk ? ["read-only"] : ["workspace-write", "read-only", "agent-full-access"],
    prepare: (session, agent) => chooseMode(session, agent, launch),
    watch: (turn) => watchThread(turn, context, env.TZ),
  };
}

function laidOver(base: unknown, changes: Json): Json {
  const merged = Object.entries(changes).map(([key, value]) => [
    key,
    isRecord(value) ? laidOver(dig(base, key), value) : value,
  ]);
  return { ...(isRecord(base) && base), ...Object.fromEntries(merged) };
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
