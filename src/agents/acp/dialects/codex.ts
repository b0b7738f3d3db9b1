import type { ClientContext, RequestPermissionRequest } from "@agentclientprotocol/sdk";
import type { Failure, FailureKind, RunContext } from "../../../lifecycle/index.js";
import { providerFailure, runFailure, sanitize } from "../../../lifecycle/index.js";
import { withoutAllowRules } from "../codex/rules.js";
import { followContext } from "../context-growth.js";
import type { Dialect, Launch, OpenedSession, Watch, WatchedTurn } from "../dialect.js";
import { dig, isRecord, type Json, numberAt, parseJson, textAt } from "../json.js";
import { HOPELESS } from "../provider-retries.js";
import { currentMode } from "../session-options.js";

/** Codex acts inside a sandbox and asks only to leave it, and it ends most failed turns as if they had gone well. */
export default async function codex(launch: Launch): Promise<Dialect> {
  const { context, env, mustAsk } = launch;
  const config = launch.restraints?.denied.includes("fetch") ? { ...CONFIG, web_search: "disabled" } : CONFIG;
  return {
    env: {
      CODEX_CONFIG: JSON.stringify(deepMerge(configIn(env.CODEX_CONFIG || "{}"), config)),
      ...(mustAsk && withoutAllowRules(launch)),
    },
    callLimit: 240_000,
    ownTool(call, request) {
      const mcp = mcpToolOf(call, request);
      return mcp?.server === "brood" ? mcp.tool : undefined;
    },
    // It gives an MCP call the kind `execute`, which a rule meant for commands would match.
    correctCall(call, request) {
      const mcp = mcpToolOf(call, request);
      return mcp
        ? { kind: "other", title: `${mcp.server}_${mcp.tool}`, rawInput: dig(call, "rawInput", "arguments") }
        : call;
    },
    modes: mustAsk ? ["read-only"] : ["workspace-write", "read-only", "agent-full-access"],
    prepare: (session, agent) => chooseMode(session, agent, launch),
    watch: (turn) => watchThread(turn, context, env.TZ),
  };
}

const CONFIG = {
  // Its own subagents' failures and tokens never reach us. Children delegate through broodkit.
  agents: { enabled: false },
  // Otherwise a turn begins without the tools of any MCP server that is slow to start, ours among them.
  mcp_optional_startup_grace_ms: 10_000,
  features: {
    multi_agent_v2: false,
    // Otherwise the model has to search for our tools, and calls them from a script that it waits only 30 s for.
    code_mode: { direct_only_tool_namespaces: ["mcp__brood"] },
  },
};

function deepMerge(base: unknown, changes: Json): Json {
  const merged: Json = { ...(isRecord(base) && base) };
  for (const [key, value] of Object.entries(changes))
    merged[key] = isRecord(value) ? deepMerge(merged[key], value) : value;
  return merged;
}

function configIn(variable: string): Json {
  const config = parseJson(variable);
  if (isRecord(config)) return config;
  throw runFailure("launch", "CODEX_CONFIG is not a JSON object.", "Correct it, or unset it.");
}

/** The mode that Codex picks by itself, in which a model of its own answers the requests that are ours to answer. */
const SELF_REVIEW = "agent";

/**
 * Only in `read-only` is every write asked for. When all is approved, a mode that the user chose stays; else Codex
 * keeps its sandbox and asks to leave it, unless it is in ours, where its own cannot start. A mode that Codex refuses
 * fails the launch.
 */
async function chooseMode(session: OpenedSession, agent: ClientContext, { mustAsk, confine }: Launch): Promise<void> {
  const current = currentMode(session);
  // Only something that merely speaks Codex's dialect has no mode.
  if (current === undefined || (!mustAsk && current !== SELF_REVIEW)) return;
  const unasked = confine ? "agent-full-access" : "workspace-write";
  await agent.request("session/set_mode", { sessionId: session.id, modeId: mustAsk ? "read-only" : unasked });
}

/** The MCP tool that a request is for. Codex itself fills in the server's name, so no model or server can forge it. */
function mcpToolOf(call: Json, request: RequestPermissionRequest): { server: string; tool: string } | undefined {
  if (dig(request._meta, "is_mcp_tool_approval") !== true) return undefined;
  const input = (key: string): string | undefined => textAt(call, "rawInput", key);
  // While several calls to one server are open, a request is tied to none of them and names its tool only in prose.
  const server = input("server") ?? input("serverName");
  const tool = input("tool") ?? /run tool "([^"]+)"/.exec(input("description") ?? "")?.[1];
  return server && tool ? { server, tool } : undefined;
}

/** By `codexErrorInfo`, where that is a word. The other words tell no more than the text does. */
const KINDS = new Map<unknown, FailureKind>([
  ["usageLimitExceeded", "quota"],
  ["rateLimitExceeded", "rate_limit"],
  ["contextWindowExceeded", "context_overflow"],
  ["serverOverloaded", "overloaded"],
  ["internalServerError", "overloaded"],
  ["unauthorized", "auth"],
  ["cyberPolicy", "refusal"],
  ["misalignmentPolicyViolation", "refusal"],
]);

const LONGEST_ERROR = 64_000;
const NOTICE = /^(?:Warning: |Config warning: |\*Context compacted)/;

/**
 * A failed turn sets the thread's status to `systemError`, says the error as if it were an answer, and mostly ends
 * with `end_turn`. Only that status makes a text an error, so an answer may say what it likes.
 */
function watchThread({ turn, retries, meter }: WatchedTurn, context: RunContext, timeZone: string | undefined): Watch {
  const noteContext = followContext(meter);
  let failed = false;
  let errorText = "";

  function failureOf(source: string, text: string, info?: unknown): Failure {
    const status = isRecord(info) ? numberAt(Object.values(info)[0], "httpStatusCode") : undefined;
    return providerFailure({ source, text, at: context.clock.now(), kind: KINDS.get(info), status, timeZone });
  }

  function onRetry(error: unknown): void {
    const text = textAt(error, "additionalDetails") ?? textAt(error, "message") ?? "";
    const failure = failureOf("codex_retry", text, dig(error, "codexErrorInfo"));
    if (HOPELESS.includes(failure.kind)) retries.settle(failure);
    else retries.wait(failure);
  }

  return {
    onNotification(_, { update }) {
      noteContext(update);
      const status = textAt(update, "_meta", "codex", "threadStatus", "type");
      if (status === "systemError" || status === "active") failed = status === "systemError";
      const error = dig(update, "_meta", "codex", "error");
      if (dig(error, "willRetry") === true) onRetry(error);
      const text = adaptersText(update) ?? "";
      if (NOTICE.test(text)) context.record({ kind: "notice", text: sanitize(text) });
      else if (failed && errorText.length < LONGEST_ERROR) errorText += text;
    },
    isErrorText(update) {
      const text = adaptersText(update);
      return text !== undefined && (failed || turn.result !== undefined || NOTICE.test(text));
    },
    onReply(reply) {
      const data = dig(reply, "error", "data");
      const info = dig(data, "codexErrorInfo");
      if (info) return failureOf("acp_error", textAt(data, "message") ?? errorText, info);
      if (!failed || reply.error) return undefined;
      const failure = failureOf("codex_status", errorText.trim() || "Codex ended its turn with an error.");
      // The last error comes as words alone, but the attempts before it came with their status.
      return retries.orLatest(failure);
    },
  };
}

/** What the model says always has a `messageId`. What the adapter adds has none. */
function adaptersText(update: unknown): string | undefined {
  if (dig(update, "sessionUpdate") !== "agent_message_chunk" || dig(update, "messageId")) return undefined;
  return textAt(update, "content", "text");
}
