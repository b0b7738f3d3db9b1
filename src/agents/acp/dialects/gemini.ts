import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { ClientContext } from "@agentclientprotocol/sdk";
import { parse as parseJsonc } from "jsonc-parser";
import { parse, stringify } from "smol-toml";
import { expandTilde, userFolder } from "../../../config/home.js";
import type { Failure, FailureKind } from "../../../lifecycle/index.js";
import { messageOf, providerFailure, runFailure } from "../../../lifecycle/index.js";
import type { Dialect, Launch, Watch, WatchedTurn } from "../dialect.js";
import { trustAsInProject } from "../folder-trust.js";
import { dig, isRecord, type Json, listAt, numberAt, parseJson, textAt } from "../json.js";
import { refusal } from "../reply.js";
import { scratchFolder } from "../scratch-folder.js";
import { currentMode, leaveMode } from "../session-options.js";
import { tokensIn } from "../usage-meter.js";

export default async function gemini(launch: Launch): Promise<Dialect> {
  return {
    args: ["--policy", writePolicy(launch)],
    env: {
      // Otherwise it starts a second copy of itself, with a larger heap.
      GEMINI_CLI_NO_RELAUNCH: "true",
      ...trustAsInProject(launch, "GEMINI_CLI_TRUSTED_FOLDERS_PATH", join(homeOf(launch), ".gemini")),
    },
    callLimit: 540_000,
    aliases: { ask_user: ASK_USER },
    ownTool,
    // Its input already counts what was cached, and its output does not count thinking.
    tokensOf: (reply) => tokensIn(dig(reply, "result", "usage"), { output: ["outputTokens", "thoughtTokens"] }),
    modelOf,
    ...(launch.mustAsk && { modes: [ASKING] }),
    async prepare(session, agent, notificationCount) {
      const mustChange = launch.mustAsk && (currentMode(session) ?? ASKING) !== ASKING;
      if (mustChange) await leaveMode(session, agent, "Gemini", "Upgrade Gemini, or run it with --approve-all.");
      if (textAt(session.response, "sessionId") === undefined) await waitForReplay(agent, notificationCount);
    },
    watch: (turn) => watchRetries(turn, launch),
  };
}

/** The mode in which Gemini asks before it acts. */
const ASKING = "default";

/** Under ACP it withholds every tool that is named `ask_user`, as one of its own is. */
const ASK_USER = "ask_person";

/** Under a name such as `auto` it picks a model for each request. This gives the one that read the most. */
function modelOf(reply: Json): string | undefined {
  const read = (part: unknown): number => numberAt(part, "token_count", "input_tokens") ?? 0;
  const [most] = listAt(reply, "result", "_meta", "quota", "model_usage").toSorted((a, b) => read(b) - read(a));
  return textAt(most, "model");
}

/** Never by its title, which the model's arguments can shape. */
function ownTool(call: Json): string | undefined {
  const mcp = dig(call, "_meta", "gemini-cli", "mcp");
  const name = textAt(mcp, "server_name") === "brood" ? textAt(mcp, "tool_name") : undefined;
  return name === ASK_USER ? "ask_user" : name;
}

/**
 * A replay that goes on after the answer to `session/load` would pass for the next turn's words. It is over once a
 * request, which the agent need not know, comes back with no update ahead of it.
 */
async function waitForReplay(agent: ClientContext, notificationCount: () => number): Promise<void> {
  let before: number;
  do {
    before = notificationCount();
    await agent.request("_broodkit/ping", {}).catch(refusal);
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
      return retries.orLatest(failure);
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

/** Its subagents' permission requests and usage limits would never reach the supervisor. */
const NO_SUBAGENTS = { toolName: "invoke_agent", decision: "deny", priority: 999 };

const NO_WEB_SEARCH = { ...NO_SUBAGENTS, toolName: "google_web_search" };
const READERS = ["read_file", "read_many_files", "list_directory", "grep_search", "glob"];

/** Above all that Gemini's settings allow (up to 300), and below what they exclude (400). */
const ASK = {
  toolName: ["replace", "write_file", "run_shell_command", "web_fetch", "activate_skill", "mcp_*"],
  decision: "ask_user",
  priority: 350,
};

/**
 * Writes the folder for `--policy`, which lasts as long as the process. That flag replaces the user's own policy files,
 * so they are copied in: what they deny stays denied.
 */
function writePolicy(launch: Launch): string {
  const { scope, mustAsk, restraints } = launch;
  const ask = { ...ASK, toolName: [...ASK.toolName, ...(restraints?.asksToRead ? READERS : [])] };
  const denials = restraints?.denied.includes("fetch") ? [NO_SUBAGENTS, NO_WEB_SEARCH] : [NO_SUBAGENTS];
  const own = ownPolicyFiles(launch).map(readPolicy);
  const policies = mustAsk ? [{ rule: [...denials, ask] }, ...own.map(tighten)] : [{ rule: [NO_SUBAGENTS] }, ...own];
  const folder = scratchFolder(scope, "brood-gemini-");
  for (const [index, policy] of policies.entries()) writeFileSync(join(folder, `${index}.toml`), stringify(policy));
  return folder;
}

/** Those that the settings name, else those of the usual folder. */
function ownPolicyFiles(launch: Launch): string[] {
  const { cwd } = launch.context.child.spec;
  const home = homeOf(launch);
  const named = [home, cwd]
    .map((folder) => join(folder, ".gemini", "settings.json"))
    .filter(isFile)
    .flatMap((file) => listAt(parseJsonc(readFileSync(file, "utf8")), "policyPaths"))
    .map((path) => resolve(cwd, expandTilde(String(path), { HOME: home })));
  return (named.length > 0 ? named : [join(home, ".gemini", "policies")])
    .filter(existsSync)
    .flatMap((path) => (isFile(path) ? [path] : readdirSync(path).map((name) => join(path, name))))
    .filter((path) => path.endsWith(".toml") && isFile(path));
}

function homeOf({ env }: Launch): string {
  return env.GEMINI_CLI_HOME || userFolder(env);
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

function readPolicy(file: string): Json {
  try {
    return parse(readFileSync(file, "utf8"));
  } catch (error) {
    const [cause] = messageOf(error).split("\n");
    throw runFailure("launch", `Gemini's policy ${file} cannot be read: ${cause}`, "Correct or remove it.");
  }
}

/** Each `allow` becomes `ask_user`, and priorities from 0 to 999 are squeezed into 400 to 990, above our `ASK`. */
function tighten(policy: Json): Json {
  const tightened = (rule: Json): Json => ({
    ...rule,
    decision: rule.decision === "allow" ? "ask_user" : rule.decision,
    priority: 400 + Math.ceil((numberAt(rule, "priority") ?? 0) * 0.59),
  });
  return { ...policy, rule: listAt(policy, "rule").filter(isRecord).map(tightened) };
}
