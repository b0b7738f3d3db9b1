import { McpServer } from "@modelcontextprotocol/server";
import { version } from "../../package.js";
import type { Tools } from "./tools/index.js";

/** A result is text alone: some agents drop the text when structured content comes with it. */
export function mcpServerFor(tools: Tools): McpServer {
  const server = new McpServer(
    { name: "brood", version: version() },
    { capabilities: { tools: { listChanged: false } } },
  );
  for (const [name, { description, inputSchema, execute }] of Object.entries(tools)) {
    // Without this, Claude hides the tools behind a search.
    const _meta = { "anthropic/alwaysLoad": true };
    server.registerTool(name, { description, inputSchema, _meta }, async (args, context) => ({
      content: [{ type: "text", text: await execute(args, { signal: context.mcpReq.signal }) }],
    }));
  }
  return server;
}
