import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { ToolServer, ToolSet } from "../../agents/tool-server.js";
import { TOOL_NAMES } from "./tools/index.js";

const HOST = "127.0.0.1";

export async function openToolServer(): Promise<ToolServer> {
  const admitted = new Map<string, () => ToolSet>();

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { host, origin, authorization } = request.headers;
    const tools = admitted.get(authorization ?? "");
    // No agent sends an Origin; a web page always does.
    if (host !== address || origin !== undefined) return refuse(response, 403, "Only a local agent may call this.");
    if (!tools) return refuse(response, 401, "This token names no child with a live run.");
    // The MCP SDK is slow to load, and many agents never call.
    const { answerMcp } = await import("./mcp-server.js");
    await answerMcp(tools(), request, response);
  }

  const server = createServer((request, response) => {
    serve(request, response).catch(() => response.destroy());
  });
  await once(server.listen(0, HOST).unref(), "listening");
  const address = `${HOST}:${(server.address() as AddressInfo).port}`;

  return {
    url: `http://${address}/mcp`,
    names: TOOL_NAMES,
    admit(make, token = randomBytes(32).toString("hex")) {
      let tools: ToolSet | undefined;
      admitted.set(`Bearer ${token}`, () => (tools ??= make()));
      return { token, revoke: () => admitted.delete(`Bearer ${token}`) };
    },
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}

function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { "content-type": "application/json", connection: "close" });
  response.end(JSON.stringify({ jsonrpc: "2.0", id: null, error: { code: -32000, message } }));
}
