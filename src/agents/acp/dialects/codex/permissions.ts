import type { ClientContext, RequestPermissionRequest } from "@agentclientprotocol/sdk";
import type { Launch, OpenedSession } from "../../dialect.js";
import { dig, type Json, textAt } from "../../json.js";

/** The mode that Codex picks by itself, in which a model of its own answers the requests that are ours to answer. */
const SELF_REVIEW = "agent";

/**
 * Only in `read-only` is every write asked for. When all is approved, a mode that the user chose stays; else Codex
 * keeps its sandbox and asks to leave it. A mode that Codex refuses fails the launch.
 */
export async function chooseMode(session: OpenedSession, agent: ClientContext, { mustAsk }: Launch): Promise<void> {
  const current = textAt(session.response, "modes", "currentModeId");
  // Only something that merely speaks Codex's dialect has no mode.
  if (current === undefined || (!mustAsk && current !== SELF_REVIEW)) return;
  await agent.request("session/set_mode", { sessionId: session.id, modeId: mustAsk ? "read-only" : "workspace-write" });
}

/** The MCP tool that a request is for. Codex itself fills in the server's name, so no model or server can forge it. */
export function mcpToolOf(call: Json, request: RequestPermissionRequest): { server: string; tool: string } | undefined {
  if (dig(request._meta, "is_mcp_tool_approval") !== true) return undefined;
  const input = (key: string): string | undefined => textAt(call, "rawInput", key);
  // While several calls to one server are open, a request is tied to none of them and names its tool only in prose.
  const server = input("server") ?? input("serverName");
  const tool = input("tool") ?? /run tool "([^"]+)"/.exec(input("description") ?? "")?.[1];
  return server && tool ? { server, tool } : undefined;
}
