import type { AgentCapabilities, McpServer } from "@agentclientprotocol/sdk";
import { runFailure } from "../../lifecycle/index.js";
import { builtFile } from "../../package.js";

/** Where a child reaches the MCP server `brood`. */
export interface ToolAccess {
  url: string;
  token: string;
}

/** Over HTTP where the agent can do that, else through a program that relays stdio. */
export function broodServer({ url, token }: ToolAccess, can: AgentCapabilities): McpServer {
  const name = "brood";
  if (can.mcpCapabilities?.http) {
    return { type: "http", name, url, headers: [{ name: "Authorization", value: `Bearer ${token}` }] };
  }
  const env = Object.entries({ BROOD_TOOLS_URL: url, BROOD_TOOLS_TOKEN: token }).map(([name, value]) => ({
    name,
    value,
  }));
  return { name, command: process.execPath, args: [builtFile("agents/acp/mcp-stdio-relay.js")], env };
}

export function checkServers(servers: McpServer[], can: AgentCapabilities): void {
  for (const server of servers) {
    if (!("type" in server) || can.mcpCapabilities?.[server.type]) continue;
    const message = `The agent cannot reach the MCP server ${server.name}, since it takes none over ${server.type}.`;
    throw runFailure("launch", message, "Give that server as a command, or use another agent.");
  }
}
