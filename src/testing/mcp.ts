/** An MCP server as `session/new` describes it. */
export type Server = { name: string; url?: string; headers?: { name: string; value: string }[] };

/** The text of a tool's result, from the server `brood`, which needs no handshake. */
export async function callBrood(servers: Server[], name: string, args: object, signal: AbortSignal): Promise<string> {
  const { url, headers = [] } = servers.find((server) => server.name === "brood") ?? {};
  if (!url) throw new Error("This session has no MCP server brood over HTTP");
  const response = await fetch(url, {
    method: "POST",
    signal,
    headers: {
      ...Object.fromEntries(headers.map((header) => [header.name, header.value])),
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }),
  });
  const { result, error } = JSON.parse(/\{[^\n]*/.exec(await response.text())?.[0] ?? "{}");
  return result?.content[0].text ?? error.message;
}
