import { writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, onTestFinished, test } from "vitest";
import { defineAgent } from "../../../src/index.js";
import { scriptedAgent } from "../../../src/testing/index.js";
import { readLog, scratch, transcript, world } from "../../support/world.js";

const echo = defineAgent(async (turn) => `echo: ${turn.text}`);
const pairs = (list) => Object.fromEntries(list.map(({ name, value }) => [name, value]));

/** An ACP child that holds its first prompt, and the MCP servers that it was given. */
async function holding({ script = {}, spawn = {}, ...settings } = {}) {
  const log = join(scratch(), "log");
  const turns = [{ when: "^go", steps: [{ hold: true }] }, { steps: [{ echo: true }] }];
  const here = await world({ ...settings, agents: { echo, agent: scriptedAgent({ log, turns, ...script }) } });
  const child = await here.brood.spawn({ agent: "agent", prompt: "go", ...spawn });
  await expect.poll(() => readLog(log).prompts).toHaveLength(1);
  return { ...here, child, log: () => readLog(log), servers: readLog(log).sent("session/new")[0].mcpServers };
}

function statusOf(url, headers) {
  const body = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "spawn_agent", arguments: { prompt: "x" } },
  });
  return new Promise((resolve, reject) => {
    const all = { accept: "application/json, text/event-stream", "content-type": "application/json", ...headers };
    request(url, { method: "POST", headers: all }, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end(body);
  });
}

test.each(["http", "stdio"])("a child reaches its tools over %s", async (way) => {
  const { child, servers, brood } = await holding({
    script: { capabilities: { mcpCapabilities: { http: way === "http" } } },
  });
  const [{ url, headers, command, args, env }] = servers;
  const client = new Client({ name: "test", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(
    way === "http"
      ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: pairs(headers) } })
      : new StdioClientTransport({ command, args, env: pairs(env) }),
  );
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain("spawn_agent");
  expect(await client.callTool({ name: "spawn_agent", arguments: { prompt: "hi", subagent_type: "echo" } })).toEqual({
    content: [{ type: "text", text: expect.stringContaining("echo: hi") }],
  });
  expect(await client.callTool({ name: "spawn_agent", arguments: {} })).toMatchObject({ isError: true });
  expect(await brood.list({ all: true })).toMatchObject([{}, { parent: child.id }]);
});

test("a forged token, a web page, and the token of a run that has ended start nothing", async () => {
  const { brood, child, servers } = await holding();
  const [{ url, headers }] = servers;
  expect(await statusOf(url, {})).toBe(401);
  expect(await statusOf(url, { authorization: `Bearer ${"0".repeat(64)}` })).toBe(401);
  expect(await statusOf(url, { ...pairs(headers), origin: "http://page.test" })).toBe(403);
  expect(await statusOf(url, { ...pairs(headers), host: "rebound.test" })).toBe(403);
  await child.cancel();
  expect(await statusOf(url, pairs(headers))).toBe(401);
  expect(await brood.list({ all: true })).toHaveLength(1);
});

test("a child that may not delegate gets no tools", async () => {
  expect((await holding({ spawn: { delegate: false } })).servers).toEqual([]);
});

test("a child at the deepest level gets ask_user alone", async () => {
  const [{ url, headers }] = (await holding({ limits: { depth: 0 } })).servers;
  const client = new Client({ name: "test", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: pairs(headers) } }));
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["ask_user"]);
});

test("our own tools need no approval, and a command that borrows their name does", async () => {
  const ask = (kind) => ({
    ask: "mcp__brood__spawn_agent",
    kind,
    allowed: [{ say: "yes " }],
    denied: [{ say: "no " }],
  });
  const { brood } = await world({
    agents: { agent: scriptedAgent({ turns: [{ steps: [ask("other"), ask("execute")] }] }) },
  });
  expect((await (await brood.spawn({ agent: "agent", prompt: "x", permissions: "deny-all" })).wait()).text).toBe(
    "yes no ",
  );
});

describe("what a child is given", () => {
  function file(name, content) {
    const path = join(scratch(), name);
    writeFileSync(path, content);
    return path;
  }
  const png = () => file("a.png", Buffer.from("89504e470d0a1a0a0000000d49484452", "hex"));

  test("the servers of --mcp-config, beside ours", async () => {
    const config = {
      mcpServers: { docs: { type: "http", url: "http://127.0.0.1:9/mcp", headers: { key: "secret" } } },
    };
    const { servers } = await holding({ spawn: { mcpConfig: file(".mcp.json", JSON.stringify(config)) } });
    expect(servers).toMatchObject([{ name: "docs", headers: [{ name: "key", value: "secret" }] }, { name: "brood" }]);
  });

  test("images and files, embedded if it takes that", async () => {
    const script = { capabilities: { promptCapabilities: { image: true, embeddedContext: true } } };
    const { log, child } = await holding({ script, spawn: { attach: [png(), file("notes.txt", "hello")] } });
    expect(log().sent("session/prompt")[0].prompt.slice(-2)).toMatchObject([
      { type: "image", mimeType: "image/png", data: "iVBORw0KGgoAAAANSUhEUg==" },
      { type: "resource", resource: { text: "hello" } },
    ]);
    expect((await transcript(child))[0].data.attachments).toHaveLength(2);
  });

  test("a link to a file otherwise, and a clear refusal of an image", async () => {
    const { brood, log } = await holding({ spawn: { attach: [file("notes.txt", "hello")] } });
    expect(log().sent("session/prompt")[0].prompt.at(-1).type).toBe("resource_link");
    const refused = await brood.spawn({ agent: "agent", prompt: "look", attach: [png()] });
    expect((await refused.wait()).error.message).toContain("takes no images");
    await expect(brood.spawn({ prompt: "x", attach: ["/no/such/file"] })).rejects.toMatchObject({ code: "usage" });
  });

  test("a correction by steering, where the agent has it", async () => {
    const { child, log } = await holding({ script: { steering: true } });
    await child.send("the other file", { now: true });
    expect(log().sent("_session/steering")).toMatchObject([{ prompt: [{ text: "the other file" }] }]);
    expect(log().sent("session/cancel")).toEqual([]);
    expect(await child.show()).toMatchObject({ unread: 0 });
    expect((await transcript(child)).map(({ text }) => text)).toEqual(["go", "the other file"]);
  });

  test("a correction by a cancel and a new prompt to the same session, where it has not", async () => {
    const { child, log } = await holding();
    await child.send("the other file", { now: true });
    expect(await child.wait()).toMatchObject({
      state: "completed",
      run: 1,
      text: expect.stringMatching(/^the other file/),
    });
    expect([log().starts.length, log().sent("session/cancel").length]).toEqual([1, 1]);
  });
});
