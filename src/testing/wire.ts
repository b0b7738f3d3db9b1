// JSON-RPC over stdio, written by hand so that the agent starts fast and is free to break the protocol.

import { createInterface } from "node:readline";

/** An MCP server as `session/new` describes it. */
export type Server = { name: string; url?: string; headers?: { name: string; value: string }[] };

/** A request or a notification from the client, with the parameters that the agent reads. */
export type Call = {
  id?: number | string;
  method: string;
  params?: {
    sessionId?: string;
    cwd?: string;
    mcpServers?: Server[];
    prompt?: { text?: string }[];
    configId?: string;
    value?: string;
  };
};

type Response = { id: string; result?: unknown };

const awaited = new Map<string, (result: unknown) => void>();
let requests = 0;

export function listen(handlers: { onMessage(message: object): void; onCall(call: Call): void }): void {
  createInterface({ input: process.stdin }).on("line", (line) => {
    if (!line.trim()) return;
    const message: Call | Response = JSON.parse(line);
    handlers.onMessage(message);
    if ("method" in message) return handlers.onCall(message);
    awaited.get(message.id)?.(message.result);
    awaited.delete(message.id);
  });
}

export function send(message: object): void {
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
}

export function sendUpdate(sessionId: string, update: object): void {
  send({ method: "session/update", params: { sessionId, update } });
}

/** Resolves to the client's result, or to undefined if it answers with an error. */
export function request(method: string, params: object): Promise<unknown> {
  const id = `request_${++requests}`;
  send({ id, method, params });
  return new Promise((resolve) => awaited.set(id, resolve));
}

/** Exits once all output is written: `process.exit` alone drops what a full pipe has not yet taken. */
export function exit(code: number): void {
  process.stdout.write("", () => process.stderr.write("", () => process.exit(code)));
}
