import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { createMcpHandler } from "@modelcontextprotocol/server";
import type { ToolSet } from "../../agents/tool-server.js";
import { mcpServerFor } from "./mcp-server.js";

const LARGEST_REQUEST = 32 * 1024 * 1024;

/** Answers one HTTP request. No state is kept between them, and a call whose connection closes is aborted. */
export async function answerMcp(tools: ToolSet, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const handler = createMcpHandler(() => mcpServerFor(tools), { maxRequestBodySize: LARGEST_REQUEST });
  // The adapter would otherwise replace the host program's global Request and Response.
  await getRequestListener((fetched) => handler.fetch(fetched), { overrideGlobalObjects: false })(request, response);
}
