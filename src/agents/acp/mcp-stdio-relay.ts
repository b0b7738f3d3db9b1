// A program: the MCP server `brood` over stdio, for an agent that cannot reach it over HTTP. It only passes lines on.
import { type IncomingMessage, request } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

const { BROOD_TOOLS_URL = "", BROOD_TOOLS_TOKEN } = process.env;
const calls = new Map<unknown, AbortController>();

createInterface({ input: process.stdin })
  .on("line", (line) => void relay(line))
  .on("close", () => process.exit());

async function relay(line: string): Promise<void> {
  const call = new AbortController();
  let id: unknown;
  try {
    const message = JSON.parse(line);
    id = message.id;
    if (message.method === "notifications/cancelled") calls.get(message.params?.requestId)?.abort();
    if (id !== undefined) calls.set(id, call);
    for (const answer of await post(line, call.signal)) process.stdout.write(`${answer}\n`);
  } catch (error) {
    if (id === undefined || call.signal.aborted) return;
    const answer = { jsonrpc: "2.0", id, error: { code: -32000, message: String(error) } };
    process.stdout.write(`${JSON.stringify(answer)}\n`);
  } finally {
    calls.delete(id);
  }
}

/** The messages of the answer, which is one JSON object or a stream of events. */
async function post(body: string, signal: AbortSignal): Promise<string[]> {
  const headers = {
    authorization: `Bearer ${BROOD_TOOLS_TOKEN}`,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(BROOD_TOOLS_URL, { method: "POST", headers, signal }, resolve).on("error", reject).end(body);
  });
  const answer = await text(response);
  if ((response.statusCode ?? 500) >= 400) throw new Error(answer);
  return [...answer.matchAll(/^(?:data: ?)?(\{[^\n]*)/gm)].map(([, json]) => json ?? "");
}
