import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { builtFile } from "../../../../src/package.js";
import { findDaemon } from "../../../../src/supervisor/daemon/control.js";
import { Cli } from "../../../support/cli.js";
import { countReports, type Server, serve, shell } from "./host.js";

function gated(): Cli {
  const cli = new Cli();
  return cli.agents({ worker: [cli.gate(), { say: "the answer" }], quick: [{ say: "at once" }] });
}

function setPromoteAfter(cli: Cli, promoteAfter: string): void {
  const file = cli.path("config.json");
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), promoteAfter }));
}

async function describeSpawn({ client }: Server): Promise<string | undefined> {
  return (await client.listTools()).tools.find(({ name }) => name === "spawn_agent")?.description;
}

test("the tools name the agents, and a daemon runs only while they are used", async () => {
  const cli = gated();
  const server = await serve(cli);
  expect(await describeSpawn(server)).toContain("- quick");
  expect(await findDaemon(cli.home)).toBeUndefined();

  const { text } = await server.call("spawn_agent", { prompt: "go", subagent_type: "quick" });
  expect(text).toMatch(/^<brood-report .*state="completed">\nat once\n<\/brood-report>$/);
  await expect.poll(() => findDaemon(cli.home)).toBeUndefined();
  expect(countReports((await server.call("list_agents")).text)).toBe(0);
});

test("a wrong argument and an unknown agent are refused, and start nothing", async () => {
  const cli = gated();
  const { call } = await serve(cli);
  const refusal = (words: string): object => ({ isError: true, text: expect.stringContaining(words) });
  expect(await call("spawn_agent", { prompt: 7 })).toEqual(refusal("prompt"));
  expect(await call("spawn_agent", { prompt: "go", backgruond: true })).toEqual(refusal("backgruond"));
  expect(await call("spawn_agent", { prompt: "go", subagent_type: "nobody" })).toEqual(refusal("quick"));
  expect(await cli.json("ps", "--all")).toEqual([]);
});

test("broken settings do not stop the server, and the model is told of them", async () => {
  const cli = new Cli();
  writeFileSync(cli.path("config.json"), "{ nonsense");
  const { call } = await serve(cli);
  expect(await call("spawn_agent", { prompt: "go" })).toEqual({
    isError: true,
    text: expect.stringContaining("config.json"),
  });
});

test.for([
  ["claude-code", undefined, 540],
  ["codex-mcp-client", "5m", 25],
  ["an-editor", "5m", 50],
  ["claude-code", "10s", 10],
] as const)("a call from %s with promoteAfter %s blocks for %i s", async ([host, setting, seconds]) => {
  const cli = gated();
  if (setting) setPromoteAfter(cli, setting);
  expect(await describeSpawn(await serve(cli, { host }))).toContain(`more than ${seconds} s`);
});

test("a promoted child's report rides once on a later result, and never on that of a server beside it", async () => {
  const cli = gated();
  setPromoteAfter(cli, "0");
  const [own, other] = await Promise.all([serve(cli), serve(cli)]);
  expect((await own.call("spawn_agent", { prompt: "go", name: "slow" })).text).toContain("in the background");
  cli.open();
  await cli.until("slow", { state: "completed" });

  expect(countReports((await other.call("wait_agents")).text)).toBe(0);
  expect(await cli.json("inbox")).toEqual([]);
  expect((await own.call("list_agents")).text).toContain("the answer");
  expect(countReports((await own.call("list_agents")).text)).toBe(0);
});

test("a closed stdin ends the server and promotes its child, whose report goes to $BROOD_INBOX", async () => {
  const cli = gated();
  const env = { BROOD_INBOX: "desk" };
  const server = cli.start(["mcp"], { env });
  const hello = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  for (const [id, [method, params]] of [
    ["initialize", hello],
    ["tools/call", { name: "spawn_agent", arguments: { prompt: "go", name: "slow" } }],
  ].entries()) {
    server.process.stdin?.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
  }
  await cli.until("slow", { state: "foreground" });
  server.process.stdin?.end();
  expect(await server.done).toMatchObject({ code: 0, stderr: "" });
  await cli.until("slow", { state: "background" });
  cli.open();
  expect((await cli.start(["inbox", "--wait"], { env }).done).stdout).toContain("the answer");
});

test("a restarted server takes over its predecessor's inbox, and one that ran beside it does not", async () => {
  const cli = gated();
  const [first, beside] = await Promise.all([serve(cli, { through: shell }), serve(cli)]);
  await first.start("slow");
  await first.client.close();
  const second = await serve(cli, { through: shell });
  cli.open();
  await cli.until("slow", { state: "completed" });
  expect(countReports((await beside.call("wait_agents")).text)).toBe(0);
  expect((await second.call("wait_agents")).text).toContain("the answer");
});

test("a call that loses its daemon is not repeated, and the next one brings the true outcome", async () => {
  const cli = new Cli().agents({ stuck: [{ say: "begun" }, { hold: true }] });
  const { call } = await serve(cli);
  const lost = call("spawn_agent", { prompt: "go", name: "slow" });
  await cli.untilSaid("slow", "begun");
  process.kill(await cli.daemonPid(), "SIGKILL");
  expect(await lost).toEqual({ isError: true, text: expect.stringContaining("went away") });
  expect((await call("list_agents")).text).toContain("It failed (interrupted)");
  expect(await cli.json("ps", "--all")).toHaveLength(1);
});

test("inside a child, it acts as that child", async () => {
  const cli = gated();
  const parent = await cli.background("lead");
  const { call } = await serve(cli, { env: { BROOD_CHILD_ID: parent } });
  await call("spawn_agent", { prompt: "go", name: "below", run_in_background: true });
  await cli.until("below", { parent, agent: "worker" });
  expect(await call("cancel_agent", { id: "lead" })).toMatchObject({ isError: true });
});

test("the MCP SDK is not in the bundle that every command loads", () => {
  expect(readFileSync(builtFile("commands.cjs"), "utf8")).not.toContain("@modelcontextprotocol");
});

test("a new permission request ends a call that waits, and is named so that the host can tell its user", async () => {
  const cli = new Cli();
  const ask = (command: string) => ({ ask: command, kind: "execute" });
  cli.agents({ asker: [ask("npm test"), cli.gate(), ask("npm pack"), { say: "Done" }] });
  // This host's calls may block for nine minutes, far longer than a test may take.
  const { call } = await serve(cli, { host: "claude-code" });
  const requestIn = (text: string) => /brood approve (\w+)/.exec(text)?.[1] ?? "";

  const spawned = await call("spawn_agent", { prompt: "go" });
  expect(spawned.text).toMatch(/working in the background.*is held up, asking for "execute: npm test"/s);
  const waiting = call("wait_agents");
  expect((await cli.run("approve", requestIn(spawned.text))).code).toBe(0);
  cli.open();
  const { text } = await waiting;
  expect(text).toMatch(/^Still working.*asking for "execute: npm pack"/s);

  await cli.run("deny", requestIn(text));
  expect((await call("wait_agents")).text).toMatch(/^<brood-report .*Done.*<\/brood-report>$/s);
});

test("the host is told to have its user answer a child's question", async () => {
  const question = { call: "ask_user", args: { question: "Which?", options: ["Red", "Blue"] }, say: true };
  const cli = new Cli().agents({ asker: [question] });
  const { call } = await serve(cli, { host: "claude-code" });
  const { text } = await call("spawn_agent", { prompt: "go" });
  expect(text).toMatch(/asking the user "Which\?". Its options are "Red", "Blue". Ask the user to run `brood answer/);
  await cli.run("answer", /brood answer (\w+)/.exec(text)?.[1] ?? "", "Red");
  expect((await call("wait_agents")).text).toMatch(/^<brood-report .*Red/s);
});
