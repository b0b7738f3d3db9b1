import type { ClientContext } from "@agentclientprotocol/sdk";
import { SECRETS } from "../../../config/secrets.js";
import type { Clock, Failure, FailureKind } from "../../../lifecycle/index.js";
import { classify, kindOfStatus, providerFailure } from "../../../lifecycle/index.js";
import { withWholeEdit } from "../claude/edits.js";
import { countTokens } from "../claude/tokens.js";
import type { Dialect, Launch, OpenedSession, Watch, WatchedTurn } from "../dialect.js";
import { dig, type Json, listAt, numberAt, textAt } from "../json.js";
import { HOPELESS } from "../provider-retries.js";
import { currentMode } from "../session-options.js";

/** Claude retries its provider unseen, and streams an error as if the model had said it. */
export default async function claude({ context, env, mustAsk, restraints }: Launch): Promise<Dialect> {
  const options = {
    // A plan would wait for a person to accept it.
    disallowedTools: [...SUBAGENT_TOOLS, "EnterPlanMode"],
    // Each would cost a request that nobody reads the answer to.
    promptSuggestions: false,
    ...(mustAsk && { settings: askingSettings(restraints?.asksToRead), allowDangerouslySkipPermissions: false }),
  };
  return {
    sessionMeta: { claudeCode: { options, emitRawSDKMessages: RAW_MESSAGES } },
    // Without this, its own warnings are streamed as part of the answer.
    clientCapabilities: { session: { notices: {} } },
    // It gives up on a call after five minutes without progress.
    callLimit: 240_000,
    ownTool,
    ...(mustAsk && { correctCall: withWholeEdit }),
    modes: KEPT_MODES,
    prepare: leaveSelfApprovingMode,
    watch: (turn) => watchMessages(turn, context.clock, env.TZ),
  };
}

/** Children delegate through broodkit, where they can be seen and cancelled. */
const SUBAGENT_TOOLS = ["Agent", "Task", "Workflow", "ListAgents", "SendMessage"];

const RUNNING = ["Bash", "PowerShell", "Monitor", "CronCreate", "RemoteTrigger"];
const CHANGING = ["Edit", "Write", "NotebookEdit", "EnterWorktree", "ExitWorktree"];
const REACHING_OUT = ["WebFetch", "WebSearch", "Artifact", "mcp__*"];

/** Claude adds these to the user's own rules. `ask` outranks every `allow`, and `deny` outranks it. */
function askingSettings(asksToRead = false): Json {
  const reading = asksToRead
    ? ["Read", "Grep", "Glob"]
    : SECRETS.flatMap((at) => [`Read(~/${at})`, `Read(~/${at}/**)`]);
  return {
    permissions: { ask: [...RUNNING, ...CHANGING, ...REACHING_OUT, ...reading] },
    sandbox: { autoAllowBashIfSandboxed: false },
  };
}

/** The mode that asks, and the one that is stricter. */
const KEPT_MODES = ["default", "plan"];

/**
 * Also when everything is approved: `auto` lets a model refuse, and `bypassPermissions` is not offered to root.
 * If the mode cannot be set, the launch fails.
 */
async function leaveSelfApprovingMode(session: OpenedSession, agent: ClientContext): Promise<void> {
  const mode = currentMode(session);
  if (mode === undefined || KEPT_MODES.includes(mode)) return;
  await agent.request("session/set_mode", { sessionId: session.id, modeId: "default" });
}

/** A title proves nothing: another server's name, or the model's own words, can make the same one. */
export function ownTool(call: Json): string | undefined {
  if (textAt(call, "_meta", "claudeCode", "mcpServer", "name") !== "brood") return undefined;
  return /^mcp__brood__(\w+)$/.exec(textAt(call, "_meta", "claudeCode", "toolName") ?? "")?.[1];
}

/** The messages of Claude's own SDK that the adapter is asked to pass on. */
const RAW_TYPES = ["rate_limit_event", "assistant", "result"];
const RAW_MESSAGES = [{ type: "system", subtype: "api_retry" }, ...RAW_TYPES.map((type) => ({ type }))];

/** Only what Claude itself marks as an error counts as one, so an answer may say anything about rate limits. */
function watchMessages({ retries, meter, answeredBy }: WatchedTurn, clock: Clock, timeZone: string | undefined): Watch {
  const count = countTokens(meter);
  /** The error that Claude gave in place of the model's latest message. */
  let lastError: ClaudeError | undefined;
  /** When the subscription's limit lifts, if it has been reached. */
  let limitResetsAt: number | undefined;

  function failureOf(source: string, error: ClaudeError, nextAttempt?: number): Failure {
    const kind = kindOf(error);
    const limited = limitResetsAt !== undefined && (kind === "rate_limit" || kind === "quota");
    const known = limited ? { kind: "quota" as const, resetAt: limitResetsAt } : { kind, resetAt: nextAttempt };
    return providerFailure({ source, text: error.text, at: clock.now(), timeZone, ...known });
  }

  function onRetry(retry: unknown): void {
    const cause = textAt(retry, "error");
    const status = numberAt(retry, "error_status");
    const delay = numberAt(retry, "retry_delay_ms") ?? 0;
    const next = clock.now() + delay;
    // A near attempt is only Claude's own back-off, and says nothing of when a limit resets.
    const far = delay > retries.patience;
    const error = { cause, status, text: retryText(cause, status) };
    const failure = failureOf("claude_retry", error, far ? next : undefined);
    // The first retry is how Claude renews a login that has expired.
    const hopeless = HOPELESS.includes(failure.kind) && numberAt(retry, "attempt") !== 1;
    if (far || hopeless) retries.settle(failure);
    else retries.wait(failure, next);
  }

  return {
    onNotification(method, { message }) {
      if (method !== "_claude/sdkMessage") return;
      const model = textAt(message, "message", "model");
      // What Claude writes itself, such as an error, is by "<synthetic>".
      if (model && model !== "<synthetic>") answeredBy(model);
      count(message);
      if (dig(message, "subtype") === "api_retry") onRetry(message);
      if (dig(message, "type") === "assistant") lastError = errorIn(message);
      if (dig(message, "type") === "rate_limit_event") limitResetsAt = resetTimeOf(dig(message, "rate_limit_info"));
    },
    isErrorText: (update) => lastError !== undefined && textAt(update, "content", "text") === lastError.text,
    onReply(reply) {
      const error = reply.error ? (lastError ?? errorOfReply(reply)) : undefined;
      return error && failureOf("acp_error", error);
    },
  };
}

function errorIn(message: unknown): ClaudeError | undefined {
  const cause = textAt(message, "error");
  if (cause === undefined) return undefined;
  const texts = listAt(message, "message", "content").map((block) => textAt(block, "text") ?? "");
  return { cause, status: numberAt(message, "api_error_status"), text: texts.join("") };
}

function errorOfReply({ error }: Json): ClaudeError | undefined {
  const cause = textAt(error, "data", "errorKind");
  return cause === undefined ? undefined : { cause, status: undefined, text: textAt(error, "message") ?? "" };
}

/** A subscription that goes on with paid extra usage is not held up. */
function resetTimeOf(limit: unknown): number | undefined {
  const seconds = numberAt(limit, "resetsAt");
  const held = dig(limit, "status") === "rejected" && dig(limit, "isUsingOverage") !== true;
  return held && seconds !== undefined ? seconds * 1000 : undefined;
}

/** A provider's error, as Claude tells it. */
interface ClaudeError {
  /** Claude's own word for the cause, such as "billing_error". */
  cause: string | undefined;
  status: number | undefined;
  text: string;
}

const CAUSES = new Map<string | undefined, FailureKind>([
  ["authentication_failed", "auth"],
  ["oauth_org_not_allowed", "auth"],
  ["verification_required", "auth"],
  ["cloud_credential_error", "auth"],
  ["billing_error", "billing"],
  ["account_on_hold", "billing"],
  ["model_not_found", "model"],
  ["overloaded", "overloaded"],
  ["max_output_tokens", "truncated"],
]);

/** By its cause, else its status, else its words. */
function kindOf({ cause, status, text }: ClaudeError): FailureKind {
  // To Claude a usage limit is a rate limit too, and a lost connection is a server error.
  const told = CAUSES.get(cause) ?? kindOfStatus(cause === "rate_limit" ? 429 : (status ?? 0), text);
  const kind = told ?? classify(text, 0).kind;
  return kind === "unknown" && cause === "server_error" ? "overloaded" : kind;
}

/** The notice of a retry has none of the provider's words. */
function retryText(cause: string | undefined, status: number | undefined): string {
  if (CAUSES.get(cause) === "auth") return "The provider refused the API key or the login.";
  return status === undefined ? "Could not connect to the provider." : `The provider answered with status ${status}.`;
}
