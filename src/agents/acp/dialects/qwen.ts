import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import { expandTilde, userFolder } from "../../../config/home.js";
import type { Dialect, Launch } from "../dialect.js";
import { trustAsInProject } from "../folder-trust.js";
import { dig, isRecord, type Json, listAt, textAt } from "../json.js";
import { scratchFolder } from "../scratch-folder.js";
import { currentMode, leaveMode } from "../session-options.js";
import { tokensIn } from "../usage-meter.js";

/** Qwen Code gives no sign while it waits for its provider, so only the stall limit ends a long wait. */
export default async function qwen(launch: Launch): Promise<Dialect> {
  const { env } = launch;
  const settings = env.QWEN_HOME ? expandTilde(env.QWEN_HOME, env) : join(userFolder(env), ".qwen");
  return {
    env: {
      ...trustAsInProject(launch, "QWEN_CODE_TRUSTED_FOLDERS_PATH", settings),
      QWEN_CODE_SYSTEM_DEFAULTS_PATH: writeDefaults(launch),
      // Otherwise it starts a second copy of itself, with a larger heap.
      QWEN_CODE_NO_RELAUNCH: "true",
      // Otherwise the first turn can start without the tools of its MCP servers.
      QWEN_CODE_LEGACY_MCP_BLOCKING: "1",
    },
    // It gives up on a call after five minutes without progress.
    callLimit: 240_000,
    ownTool: (call) => /^mcp__brood__(\w+)$/.exec(toolNameOf(call))?.[1],
    correctCall(call) {
      // It titles the call of an MCP tool with its arguments.
      const [, server, tool] = /^mcp__(.+?)__(.+)$/.exec(toolNameOf(call)) ?? [];
      return server ? { ...call, title: `${server}_${tool}` } : call;
    },
    ...(launch.mustAsk && { modes: ASKING }),
    async prepare(session, agent) {
      const mode = currentMode(session) ?? "default";
      // Where everything is approved, `auto` is left too: its model could refuse what the person has allowed.
      if (launch.mustAsk ? ASKING.includes(mode) : mode !== "auto") return;
      await leaveMode(session, agent, "Qwen Code", 'Set its "tools.approvalMode" to "default".');
    },
    // It tells each request's tokens beside an empty piece of text, and none in its reply.
    watch: ({ meter }) => ({
      onNotification: (_, { update }) => meter.addTokens(tokensIn(dig(update, "_meta", "usage"))),
    }),
  };
}

/** The modes in which it asks before it acts. In `auto`, its usual one, a model decides instead. */
const ASKING = ["default", "plan"];

const ASK = ["edit", "write_file", "notebook_edit", "run_shell_command", "monitor", "web_fetch", "mcp__*"];

const READERS = ["read_file", "list_directory", "grep_search", "glob"];

/** Its subagents would be outside the tree and its limits, and it puts its questions as permission requests. */
const DISABLED = ["agent", "workflow", "enter_plan_mode", "ask_user_question"];

const SYSTEM_FOLDER = process.platform === "darwin" ? "/Library/Application Support/QwenCode" : "/etc/qwen-code";

function toolNameOf(call: Json): string {
  return textAt(call, "_meta", "toolName") ?? "";
}

/**
 * Writes its lowest layer of settings, on top of the machine's own. Qwen joins these lists with the user's, and an
 * `ask` outranks an `allow` but not a `deny`.
 */
function writeDefaults({ scope, env, mustAsk, restraints, ownTools }: Launch): string {
  const usual = env.QWEN_CODE_SYSTEM_DEFAULTS_PATH || join(SYSTEM_FOLDER, "system-defaults.json");
  const parsed: unknown = existsSync(usual) ? parseJsonc(readFileSync(usual, "utf8")) : {};
  const own = isRecord(parsed) ? parsed : {};
  const extended = (section: string, lists: Record<string, string[]>): Json => ({
    ...(isRecord(own[section]) && own[section]),
    ...Object.fromEntries(Object.entries(lists).map(([key, more]) => [key, [...listAt(own, section, key), ...more]])),
  });
  const tools = extended("tools", { disabled: DISABLED, visible: ownTools.map((name) => `mcp__brood__${name}`) });
  const permissions = extended("permissions", {
    ask: mustAsk ? [...ASK, ...(restraints?.asksToRead ? READERS : [])] : [],
  });
  // A suggestion for the person's next prompt would cost a request after each turn.
  const ui = { ...extended("ui", {}), enableFollowupSuggestions: false };
  const file = join(scratchFolder(scope, "brood-qwen-"), "defaults.json");
  writeFileSync(file, JSON.stringify({ ...own, tools, permissions, ui }));
  return file;
}
