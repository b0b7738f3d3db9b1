import { closeSync, mkdirSync, openSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { connect, defineAgent } from "../../src/index.js";
import { scriptedAgent } from "../../src/testing/index.js";
import { Cli } from "../support/cli.js";
import { readLog, world } from "../support/world.js";

const MB = 2 ** 20;
const TEN_MB = 'é "line"\n'.repeat(MB);

function sparseFile(path: string, megabytes: number): string {
  writeFileSync(path, "");
  truncateSync(path, megabytes * MB);
  return path;
}

test("a prompt of 10 MB goes through the command line and comes back whole", async () => {
  const cli = new Cli().agents({ a: [{ echo: true }] });
  const { code, stdout } = await cli.start(["run"], { input: TEN_MB }).done;
  expect([code, stdout.startsWith(TEN_MB)]).toEqual([0, true]);
});

test("the library takes a prompt of 10 MB, and refuses one of over 20 before it stores anything", async () => {
  const { brood } = await world({ agents: { echo: scriptedAgent({ turns: [{ steps: [{ echo: true }] }] }) } });
  const prompt = "x".repeat(20 * MB + 1);
  await expect(brood.spawn({ agent: "echo", prompt })).rejects.toThrow("prompt: expected 20 MB at most");
  expect(await brood.list({ all: true })).toEqual([]);
  const child = await brood.spawn({ agent: "echo", prompt: TEN_MB });
  const { error, text } = await child.wait();
  expect([error, text.startsWith(TEN_MB)]).toEqual([undefined, true]);
  await expect(child.send(prompt)).rejects.toThrow("expected 20 MB at most");
});

test("a call that is too large for the daemon is refused, and the connection goes on", async () => {
  const brood = await connect({ home: new Cli().home });
  onTestFinished(() => brood.close());
  await expect(brood.spawn({ prompt: "x".repeat(256 * MB) })).rejects.toThrow("256 MiB at most");
  expect(await brood.list()).toEqual([]);
});

test("what is too long, or has no end, is refused by name", async () => {
  const cli = new Cli().agents({ a: [{ say: "ran" }] });
  const large = sparseFile(cli.path("large"), 21);
  const attach = ["--attach", sparseFile(cli.path("fits"), 19)];
  mkdirSync(cli.path("project/.brood"), { recursive: true });
  symlinkSync("/dev/zero", cli.path("project/.brood/config.json"));
  for (const [words, ...args] of [
    ["the prompt from /dev/zero: it is larger than 20 MB", "run", "-f", "/dev/zero"],
    ["the rows from /dev/zero: it is larger than 50 MB", "map", "/dev/zero", "--prompt", "go"],
    ["large: it is larger than 20 MB", "run", "go", "--attach", large],
    ["larger than 50 MB together", "run", "go", ...attach, ...attach, ...attach],
    ["it is a device", "run", "go", "--attach", "/dev/zero"],
    ["it is a device", "run", "go", "--schema", "/dev/zero"],
    ["it is a device", "run", "go", "--mcp-config", "/dev/zero"],
    ["config.json: it is a device", "run", "go", "--cwd", "project"],
    ["expected up to 64 letters", "run", "go", "--name", "n".repeat(65)],
  ]) {
    expect(await cli.run(...args), args.join(" ")).toEqual({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(words),
    });
  }
  const zero = openSync("/dev/zero", "r");
  onTestFinished(() => closeSync(zero));
  expect((await cli.start(["run"], { stdio: [zero, "pipe", "pipe"] }).done).stderr).toContain("stdin: it is larger");
  expect(await cli.json("ps", "--all")).toEqual([]);
});

test("an inbox that nobody reads fills up, and refuses more", async () => {
  const { start } = await world();
  const [child] = await start();
  for (let count = 0; count < 4; count++) await child.send("x".repeat(16 * MB));
  await expect(child.send("one more")).rejects.toThrow("That inbox is full");
});

test("a function that yields without end fails like a process that does", async () => {
  const endless = defineAgent(async function* () {
    for (;;) yield "x".repeat(MB);
  });
  const { brood } = await world({ agents: { endless } });
  const child = await brood.spawn({ agent: "endless", prompt: "go" });
  expect((await child.wait()).error).toMatchObject({ kind: "protocol" });
});

test("a home whose path is too long for SQLite is refused as that", async () => {
  const { stderr } = await new Cli(`${"x".repeat(250)}/`.repeat(2)).run("run", "go");
  expect(stderr).toContain("its path is over 480 bytes");
});

test.each(["generic", "opencode"] as const)("long paths in any script work for a %s agent", async (dialect) => {
  const long = `目录 é 🐣 '"$%#?& ${"x".repeat(60)}/`;
  const cli = new Cli(`${long.repeat(4)}home`);
  const cwd = cli.path(`${long.repeat(10)}work`);
  for (const folder of [cli.home, cwd]) mkdirSync(folder, { recursive: true });
  const log = cli.path("log");
  const steps = [{ tool: "Look" }, { call: "list_agents" }, { run: ["pwd"], say: true }];
  cli.agents({ a: { dialect, log, turns: [{ steps }] } });
  expect(await cli.run("run", "--cwd", cwd, "go")).toEqual({ code: 0, stdout: `${cwd}\n`, stderr: "" });
  expect(readLog(log).sent("session/new")).toMatchObject([{ cwd }]);
});
