import { type ClientContext, RequestError } from "@agentclientprotocol/sdk";
import type { Failure, FailureKind, Usage } from "../../../lifecycle/index.js";
import { fail, providerFailure, RunFailure } from "../../../lifecycle/index.js";
import type { Dialect, Launch, OpenedSession, Watch, WatchedTurn } from "../dialect.js";
import { writePolicy } from "../gemini/policy.js";
import { dig, type Json, numberAt, parseJson, textAt } from "../json.js";
import { currentMode } from "../session-options.js";

export default async function gemini(launch: Launch): Promise<Dialect> {
  return {
    args: ["--policy", writePolicy(launch)],
    // Otherwise it starts a second copy of itself, with a larger heap.
    env: { GEMINI_CLI_NO_RELAUNCH: "true" },
    callLimit: 540_000,
    aliases: { ask_user: ASK_USER },
    ownTool,
    tokensOf,
    ...(launch.mustAsk && { modes: [ASKING] }),
    async prepare(session, agent, notificationCount) {
      if (launch.mustAsk) await setAskingMode(session, agent);
      if (textAt(session.response, "sessionId") === undefined) await waitForReplay(agent, notificationCount);
    },
    watch: (turn) => watchRetries(turn, launch),
  };
}

/** The mode in which Gemini asks before it acts. */
const ASKING = "default";

/** Under ACP it withholds every tool that is named `ask_user`, as one of its own is. */
const ASK_USER = "ask_person";

/** Never by its title, which the model's arguments can shape. */
function ownTool(call: Json): string | undefined {
  const mcp = dig(call, "_meta", "gemini-cli", "mcp");
  const name = textAt(mcp, "server_name") === "brood" ? textAt(mcp, "tool_name") : undefined;
  return name === ASK_USER ? "ask_user" : name;
}

/** Its input already counts what was cached, and its output does not count thinking. */
function tokensOf(reply: Json): Usage {
  const count = (key: string): number => numberAt(reply, "result", "usage", key) ?? 0;
  return { inputTokens: count("inputTokens"), outputTokens: count("outputTokens") + count("thoughtTokens") };
}

async function setAskingMode(session: OpenedSession, agent: ClientContext): Promise<void> {
  const mode = currentMode(session) ?? ASKING;
  if (mode === ASKING) return;
  try {
    await agent.request("session/set_mode", { sessionId: session.id, modeId: ASKING });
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
async function waitForReplay(agent: ClientContext, notificationCount: () => number): Promise<void> {
  let before: number;
  do {
    before = notificationCount();
    await agent.request("_broodkit/ping", {}).catch((error: unknown) => {
      if (!(error instanceof RequestError)) throw error;
    });
  } while (notificationCount() !== before);
}

const RETRY = /^\[Retry \d+\/\d+\] (.*)\. Retrying in (\d+)s\.\.\.$/s;

/** What Gemini sometimes writes in place of the provider's error. */
const CODES = new Map<string, FailureKind>([
  ["QUOTA_EXCEEDED", "rate_limit"],
  ["SERVER_ERROR", "overloaded"],
  ["FETCH_FAILED", "network"],
  ["INCOMPLETE_JSON", "network"],
  ["NO_FINISH_REASON", "network"],
  ["MAX_TOKENS_EXCEEDED", "truncated"],
  ["SAFETY_BLOCKED", "refusal"],
  ["RECITATION_BLOCKED", "refusal"],
  ["OTHER_BLOCKED", "refusal"],
]);

/** The model had nothing to say, which is no fault of the provider's. */
const EMPTY_RESPONSES = ["NO_RESPONSE_TEXT", "THINKING_ONLY_RESPONSE"];

/** Gemini tells of each retry in a thought. After the last attempt at a bad stream it answers `end_turn`. */
function watchRetries({ retries }: WatchedTurn, { context, env }: Launch): Watch {
  const failureOf = (source: string, error: string, code?: number): Failure =>
    providerFailure({ source, ...readError(error, code), at: context.clock.now(), timeZone: env.TZ });

  return {
    onNotification(_, { update }) {
      const retry = retryIn(update);
      if (!retry || EMPTY_RESPONSES.includes(retry.error)) return;
      const failure = failureOf("gemini_retry", retry.error);
      if (retry.delay > retries.patience) retries.settle(failure);
      else retries.wait(failure, context.clock.now() + retry.delay);
    },
    isErrorText: (update) =>
      retryIn(update) !== undefined || (thoughtIn(update) !== undefined && dig(update, "_meta", "retry") === true),
    onReply({ error }: Json) {
      const code = numberAt(error, "code") ?? 0;
      if (code < 400) return undefined;
      // It gives 500 to every error that has no status, an unknown model's too.
      const failure = failureOf("acp_error", textAt(error, "message") ?? "", code === 500 ? undefined : code);
      return failure.kind === "unknown" ? (retries.latest ?? failure) : failure;
    },
  };
}

function thoughtIn(update: unknown): string | undefined {
  return textAt(update, "sessionUpdate") === "agent_thought_chunk" ? textAt(update, "content", "text") : undefined;
}

/** A thought of the model's own starts with its subject in bold, so it cannot pass for this. */
function retryIn(update: unknown): { error: string; delay: number } | undefined {
  const [, error, seconds] = RETRY.exec(thoughtIn(update) ?? "") ?? [];
  return error === undefined ? undefined : { error, delay: Number(seconds) * 1000 };
}

/** An error can be the provider's whole JSON body, whose message can be another. */
function readError(text: string, status: number | undefined): { text: string; status?: number; kind?: FailureKind } {
  const error = dig(parseJson(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1)), "error");
  const message = textAt(error, "message");
  if (message === undefined) return { text, status, kind: CODES.get(text) };
  return readError(message, numberAt(error, "code") ?? status);
}
