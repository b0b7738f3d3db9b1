import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import type { ToolSet } from "../../agents/tool-server.js";
import { version } from "../../package.js";
import { standardSchema } from "./tools/tool.js";

const LARGEST_REQUEST = 32 * 1024 * 1024;

/** A result is text alone: some agents drop the text when structured content comes with it. */
export function mcpServerFor(tools: ToolSet): McpServer {
  const capabilities = { tools: { listChanged: false } };
  const server = new McpServer({ name: "brood", version: version() }, { capabilities });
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

/** Answers one HTTP request. No state is kept between them, and a call whose connection closes is aborted. */
export async function answerMcp(tools: ToolSet, request: IncomingMessage, response: ServerResponse): Promise<void> {
  // Claude gives up on a call whose response has not begun after a minute. An event stream begins at once.
  const options = { maxRequestBodySize: LARGEST_REQUEST, responseMode: "sse" as const };
  const handler = createMcpHandler(() => mcpServerFor(tools), options);
  // The adapter would otherwise replace the host program's global Request and Response.
  await getRequestListener((fetched) => handler.fetch(fetched), { overrideGlobalObjects: false })(request, response);
}
