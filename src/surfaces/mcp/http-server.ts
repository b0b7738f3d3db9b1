import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Tools } from "./tools/index.js";

const HOST = "127.0.0.1";

/** The MCP server `brood` on loopback, for all of a supervisor's children. A token says which one is calling. */
export interface ToolServer {
  readonly url: string;
  /** `tools` is called once, when they are first needed. A session that was kept warm brings its `token`. */
  admit(tools: () => Tools, token?: string): { token: string; revoke(): void };
  close(): Promise<void>;
}

export async function openToolServer(): Promise<ToolServer> {
  const admitted = new Map<string, () => Tools>();

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { host, origin, authorization } = request.headers;
    const tools = admitted.get(authorization ?? "");
    // No agent sends an Origin; a web page always does.
    if (host !== address || origin !== undefined) return refuse(response, 403, "Only a local agent may call this.");
    if (!tools) return refuse(response, 401, "This token names no child with a live run.");
    // The MCP SDK is slow to load, and many agents never call.
    const { answerMcp } = await import("./http-request.js");
    await answerMcp(tools(), request, response);
  }

  const server = createServer((request, response) => {
    serve(request, response).catch(() => response.destroy());
  });
  await once(server.listen(0, HOST).unref(), "listening");
  const address = `${HOST}:${(server.address() as AddressInfo).port}`;

  return {
    url: `http://${address}/mcp`,
    admit(make, token = randomBytes(32).toString("hex")) {
      let tools: Tools | undefined;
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
