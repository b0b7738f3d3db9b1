import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scriptedAgent } from "../../../src/testing/index.js";
import { Cli, jsonLines } from "../../support/cli.js";
import { isRunning } from "../../support/processes.js";
import { readLog } from "../../support/world.js";

/** A machine with none of the built-in agents, and an npx that only leaves a mark. */
function machine(agents: (cli: Cli) => object = () => ({})) {
  const cli = new Cli();
  mkdirSync(cli.path("bin"));
  writeFileSync(cli.path("bin/npx"), `#!/bin/sh\n: > ${cli.path("fetched")}\n`, { mode: 0o755 });
  cli.env.PATH = cli.path("bin");
  writeFileSync(cli.path("config.json"), JSON.stringify({ agents: agents(cli) }));
  return cli;
}

/** An agent of that release, which answers `session/new` with `opened`. */
function release(dialect: string, version: string, opened: object = { result: { sessionId: "s" } }) {
  const greeting = { result: { protocolVersion: 1, agentInfo: { name: dialect, version } } };
  const program = `require("readline").createInterface(process.stdin).on("line", (line) => {
    const { id, method } = JSON.parse(line);
    const answer = method === "initialize" ? ${JSON.stringify(greeting)} : ${JSON.stringify(opened)};
    console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  })`;
  return { dialect, command: [process.execPath, "-e", program, "--"] };
}

test("doctor opens a session, and sends no prompt, stores no child, downloads nothing and leaves no process", async () => {
  const cli = machine((cli) => ({
    mine: scriptedAgent({ turns: [], models: ["m1"], stubborn: true, log: cli.path("log") }),
    fetcher: { command: ["npx", "--yes", "some-agent"] },
  }));

  const { code, stdout } = await cli.run("doctor");
  expect(code).toBe(0);
  expect(stdout).toContain(
    "gemini: missing\n  It is not installed.\n  Install it with `npm install -g @google/gemini-cli@",
  );
  expect(stdout).toContain("mine: ready (m1)\nfetcher: unchecked\n");
  expect(stdout).toContain("No prompt was sent");
  const log = readLog(cli.path("log"));
  expect([log.sent("session/new").length, log.prompts]).toEqual([1, []]);
  expect(isRunning(cli.pidIn("log"))).toBe(false);
  expect(existsSync(cli.path("fetched"))).toBe(false);
  expect(await cli.json("ps", "--all")).toEqual([]);
});

test("doctor says what is wrong with each agent, and what to do", async () => {
  const cli = machine(() => ({
    out: release("generic", "2.0.0", { error: { code: -32000, message: "Authentication required" } }),
    broken: scriptedAgent({ turns: [], handshake: "crash" }),
    picky: { ...scriptedAgent({ turns: [], models: ["m1"] }), model: "m9" },
    older: release("gemini", "0.9.0"),
    ancient: release("opencode", "1.14.0"),
    gone: { command: ["no-such-program"] },
  }));

  const { code, stdout } = await cli.run("doctor", "out", "broken", "picky", "older", "ancient", "gone", "--json");
  expect(code).toBe(1);
  expect(jsonLines(stdout)).toMatchObject([
    {
      type: "agent",
      name: "out",
      status: "faulty",
      version: "2.0.0",
      kind: "auth",
      hint: expect.stringContaining("Sign in"),
    },
    { status: "faulty", kind: "launch", message: expect.stringContaining("crashed in its handshake") },
    { status: "faulty", kind: "model", hint: "It offers m1." },
    { status: "ready", version: "0.9.0", hint: expect.stringContaining("npm install -g @google/gemini-cli@") },
    { status: "faulty", version: "1.14.0", hint: expect.stringContaining("npm install -g opencode-ai@") },
    { status: "missing", message: "The program no-such-program was not found." },
  ]);
});

test("doctor fails for a missing agent only if it is named, or if there is no other", async () => {
  const cli = machine(() => ({ mine: scriptedAgent({ turns: [] }) }));
  expect(await cli.run("doctor", "mine", "codex")).toMatchObject({ code: 1 });
  expect(await cli.run("doctor", "nobody")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no agent named"),
  });
  expect(await machine().run("doctor")).toMatchObject({ code: 1 });
});

test("doctor names a broken definition, and broken settings, with which nothing works", async () => {
  const cli = machine(() => ({ mine: scriptedAgent({ turns: [] }) }));
  mkdirSync(cli.path("agents"));
  writeFileSync(cli.path("agents/bad.md"), "---\nagent: nobody\n---\nReview.");
  expect(await cli.run("doctor")).toMatchObject({ code: 0, stdout: expect.stringMatching(/problem: \S+bad\.md: /) });

  writeFileSync(cli.path("config.json"), "{");
  const { code, stdout } = await cli.run("doctor", "--json");
  expect([code, jsonLines(stdout)]).toEqual([
    1,
    [{ type: "problem", message: expect.stringContaining("config.json") }],
  ]);
});

test("an agent that hangs in its handshake is ended when doctor is interrupted", async () => {
  const cli = machine((cli) => ({ mine: scriptedAgent({ turns: [], handshake: "hang", log: cli.path("log") }) }));
  const doctor = cli.start(["doctor"]);
  await expect.poll(() => readLog(cli.path("log")).sent("initialize")).toHaveLength(1);
  doctor.process.kill("SIGINT");
  await expect.poll(() => isRunning(cli.pidIn("log"))).toBe(false);
});

test("doctor says what a named agent supports, and what is done without the rest", async () => {
  const cli = machine(() => ({
    mine: scriptedAgent({ turns: [], models: ["m1"] }),
    bare: release("generic", "1.0.0"),
  }));

  const { stdout } = await cli.run("doctor", "bare", "cline");
  expect(stdout).toContain("\n  No resuming: a follow-up gets a digest of the transcript.\n");
  expect(stdout).toContain("It has no dialect.");
  expect(stdout).toContain("cline: missing\n  It is not installed.\n  Install it with `npm install -g cline`.");
  expect(await cli.json("doctor", "mine")).toMatchObject([
    { dialect: "generic", supports: { resume: true, models: true, fork: false } },
  ]);
});
