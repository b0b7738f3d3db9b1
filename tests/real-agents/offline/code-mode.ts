import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { Provider } from "../provider.js";

const OURS = "mcp__brood";

/**
 * Codex's models have their tools in namespaces, and call most from JavaScript given to the tool `exec`. The stand-in
 * knows neither, so this server in front of it translates both ways. Gives its address.
 */
export async function startCodeMode(provider: Provider): Promise<string> {
  const server = createServer((request, response) => {
    relay(provider, request, response).catch((error) => response.destroy(error));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function relay(provider: Provider, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  const answer = await fetch(`${provider.url}/v1/responses`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(plainRequest(await json(request))),
    signal: gone.signal,
  });
  const body = await answer.json();
  if (answer.ok) return stream(response, body);
  const wait = answer.headers.get("retry-after");
  // ChatGPT's backend tells the end of a usage limit in the body.
  const error = { ...body.error, ...(wait && { resets_at: Math.round(Date.now() / 1000) + Number(wait) }) };
  response.writeHead(answer.status, wait ? { "retry-after": wait } : {}).end(JSON.stringify({ error }));
}

function plainRequest({ model, input, text }) {
  const offered = input
    .flatMap((item) => item.tools ?? [])
    .flatMap(({ name, tools = [] }) => tools.map((tool) => (name === OURS ? `${OURS}__${tool.name}` : tool.name)));
  // A request for a title has tools too, and is known by its schema.
  const tools = text?.format ? [] : offered.map((name) => ({ type: "function", name }));
  return { model, tools, input: input.filter((item) => !item.tools).map(plainItem) };
}

function plainItem(item) {
  const { type, call_id, name, output } = item;
  if (type === "custom_tool_call") return { type: "function_call", call_id, name, arguments: "{}" };
  if (!type.endsWith("_call_output")) return item;
  const said = typeof output === "string" ? output : output.map(({ text }) => text).join("");
  return { type: "function_call_output", call_id, output: said };
}

function stream(response: ServerResponse, { id, output, usage }): void {
  const events = [
    { type: "response.created", response: { id } },
    ...output.map((item) => ({ type: "response.output_item.done", item: scripted(item) })),
    { type: "response.completed", response: { id, usage } },
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
}

/** `apply_patch` takes a bare string, which a test gives as `{ patch }`. */
function scripted(item) {
  if (item.type !== "function_call") return item;
  if (item.name.startsWith(OURS)) return { ...item, namespace: OURS, name: item.name.replace(`${OURS}__`, "") };
  if (item.name === "request_user_input") return item;
  const input = `text(await tools.${item.name}(${item.arguments}${item.name === "apply_patch" ? ".patch" : ""}))`;
  return { type: "custom_tool_call", call_id: item.call_id, name: "exec", input };
}
