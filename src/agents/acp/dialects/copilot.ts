import type { ClientContext } from "@agentclientprotocol/sdk";
import { type Failure, fail, providerFailure, runFailure } from "../../../lifecycle/index.js";
import type { Dialect, Launch, OpenedSession, Watch, WatchedTurn } from "../dialect.js";
import { dig, type Json, listAt, numberAt, parseJson, textAt } from "../json.js";
import { tokensIn } from "../usage-meter.js";

export default async function copilot(launch: Launch): Promise<Dialect> {
  const mcpCalls = new Map<string, McpTool>();
  const mcpToolOf = (call: Json): McpTool | undefined => mcpCalls.get(textAt(call, "toolCallId") ?? "");
  return {
    // Its subagents would be outside the tree and its limits.
    args: ["--excluded-tools=task"],
    clientCapabilities: { _meta: { "github.com/copilot": { events: EVENTS } } },
    ownTool: (call) => (mcpToolOf(call)?.server === "brood" ? mcpToolOf(call)?.tool : undefined),
    correctCall(call) {
      const mcp = mcpToolOf(call);
      return mcp ? { ...call, title: `${mcp.server}_${mcp.tool}` } : call;
    },
    // A reply's usage is that of all the session's turns. Each request's is counted as it comes.
    tokensOf: () => ({}),
    ...(launch.mustAsk && { env: { COPILOT_ALLOW_ALL: "false" }, modes: ASKING, prepare: stopAllowingAll }),
    watch: (turn) => watchEvents(turn, launch, mcpCalls),
  };
}

/** A permission request names an MCP tool without its server. */
interface McpTool {
  server: string;
  tool: string;
}

const ASKING = ["agent", "plan"].map((mode) => `https://agentclientprotocol.com/protocol/session-modes#${mode}`);

/** Copilot's own words, which it then repeats as if the model had said them, after these labels. */
const LABELS = new Map(["Error", "Warning", "Info"].map((label) => [`session.${label.toLowerCase()}`, label]));

const NO_RESPONSE = "No response was returned";
const EVENTS = [...LABELS.keys(), "model.call_failure", "assistant.message", "assistant.usage", "tool.execution_start"];

/** What a flag has allowed cannot be taken back, though Copilot accepts the request to. */
async function stopAllowingAll({ id, response }: OpenedSession, agent: ClientContext): Promise<void> {
  if (!allowsAll(response)) return;
  const off = { sessionId: id, configId: "allow_all", value: "off" };
  if (!allowsAll(await agent.request("session/set_config_option", off))) return;
  const hint = "Take --yolo or --allow-all out of its command, or run it with --approve-all.";
  throw runFailure("launch", "Copilot is set to allow everything, so it would not ask.", hint);
}

function allowsAll(response: unknown): boolean {
  const options = listAt(response, "configOptions");
  return options.some((each) => textAt(each, "id") === "allow_all" && textAt(each, "currentValue") === "on");
}

/** Copilot ends a failed turn with `end_turn`. Only its events tell its own words from the model's. */
function watchEvents(
  { retries, meter, answeredBy }: WatchedTurn,
  { context, env }: Launch,
  mcpCalls: Map<string, McpTool>,
): Watch {
  const failureOf = (text: string, status?: number): Failure =>
    providerFailure({ source: "copilot_event", text, status, at: context.clock.now(), timeZone: env.TZ });
  let failure: Failure | undefined;
  let echo: string | undefined;
  /** Copilot drops events when we read slowly. A last text like this, which no event gave to the model, is its own. */
  let unclaimed: string | undefined;
  mcpCalls.clear();

  return {
    onNotification(method, { type, data }) {
      if (method !== "github.com/copilot/sessionEvent") return;
      const label = LABELS.get(String(type));
      const message = textAt(data, "message") ?? "";
      const status = numberAt(data, "statusCode");
      if (label) echo = `${label}: ${message}`;
      switch (type) {
        case "session.error":
          failure = message.startsWith(NO_RESPONSE) ? fail("empty", message) : failureOf(message, status);
          return;
        case "session.warning":
          return context.record({ kind: "notice", text: message });
        case "model.call_failure": {
          const body = textAt(data, "errorMessage") ?? "The request to the model failed.";
          if (textAt(data, "source") !== "top_level") return;
          return retries.wait(failureOf(textAt(parseJson(body), "message") ?? body, status));
        }
        case "assistant.message":
          unclaimed = undefined;
          if (textAt(data, "content")) failure = undefined;
          return;
        case "assistant.usage": {
          const model = textAt(data, "model");
          if (model) answeredBy(model);
          return meter.addTokens(tokensIn(data, { read: "cacheReadTokens", written: "cacheWriteTokens" }));
        }
        case "tool.execution_start": {
          const [id, server, tool] = ["toolCallId", "mcpServerName", "mcpToolName"].map((key) => textAt(data, key));
          if (id && server && tool) mcpCalls.set(id, { server, tool });
          else if (id) mcpCalls.delete(id);
        }
      }
    },
    isErrorText(update) {
      const text = update.sessionUpdate === "agent_message_chunk" ? textAt(update, "content", "text") : undefined;
      if (text === undefined) return false;
      if (echo !== undefined && text.startsWith(echo)) {
        echo = undefined;
        return true;
      }
      unclaimed = /^Error: (.+)/s.exec(text)?.[1];
      return false;
    },
    onReply(reply) {
      if (dig(reply, "result", "stopReason") !== "end_turn") return undefined;
      const last = failure ?? (unclaimed === undefined ? undefined : failureOf(unclaimed));
      return last && retries.orLatest(last);
    },
  };
}
