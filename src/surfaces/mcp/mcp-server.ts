import { McpServer } from "@modelcontextprotocol/server";
import type { ToolSet } from "../../agents/tool-server.js";
import { version } from "../../package.js";
import { standardSchema } from "./tools/tool.js";

/** A result is text alone: some agents drop the text when structured content comes with it. */
export function mcpServerFor(tools: ToolSet): McpServer {
  const server = new McpServer(
    { name: "brood", version: version() },
    { capabilities: { tools: { listChanged: false } } },
  );
  for (const [name, tool] of Object.entries(tools)) {
    if (!tool) continue;
    const { description, execute } = tool;
    const inputSchema = standardSchema(tool.inputSchema);
    // Without this, Claude hides the tools behind a search.
    const _meta = { "anthropic/alwaysLoad": true };
    server.registerTool(name, { description, inputSchema, _meta }, async (args, context) => ({
      content: [{ type: "text", text: await execute(args, { signal: context.mcpReq.signal }) }],
    }));
  }
  return server;
}
