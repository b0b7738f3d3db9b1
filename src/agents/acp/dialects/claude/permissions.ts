import type { ClientContext } from "@agentclientprotocol/sdk";
import type { OpenedSession } from "../../dialect.js";
import { type Json, textAt } from "../../json.js";

const RUNNING = ["Bash", "PowerShell", "Monitor", "CronCreate", "RemoteTrigger"];
const CHANGING = ["Edit", "Write", "NotebookEdit", "EnterWorktree", "ExitWorktree"];
const REACHING_OUT = ["WebFetch", "WebSearch", "Artifact", "mcp__*"];

/** Claude adds these to the user's own rules. `ask` outranks every `allow`, and `deny` outranks it. */
export const ASKING_SETTINGS = {
  permissions: { ask: [...RUNNING, ...CHANGING, ...REACHING_OUT] },
  sandbox: { autoAllowBashIfSandboxed: false },
};

/** The mode that asks, and the one that is stricter. */
export const KEPT_MODES = ["default", "plan"];

/**
 * Also when everything is approved: `auto` lets a model refuse, and `bypassPermissions` is not offered to root.
 * If the mode cannot be set, the launch fails.
 */
export async function leaveSelfApprovingMode(session: OpenedSession, agent: ClientContext): Promise<void> {
  const mode = textAt(session.response, "modes", "currentModeId");
  if (mode === undefined || KEPT_MODES.includes(mode)) return;
  await agent.request("session/set_mode", { sessionId: session.id, modeId: "default" });
}

/** A title proves nothing: another server's name, or the model's own words, can make the same one. */
export function ownTool(call: Json): string | undefined {
  if (textAt(call, "_meta", "claudeCode", "mcpServer", "name") !== "brood") return undefined;
  return /^mcp__brood__(\w+)$/.exec(textAt(call, "_meta", "claudeCode", "toolName") ?? "")?.[1];
}
