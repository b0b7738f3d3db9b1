import { mkdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scriptedAgent } from "../../../src/testing/index.js";
import { Cli, jsonLines } from "../../support/cli.js";

test("agents lists everything that can be run, says what is not honoured, and names a broken file", async () => {
  const cli = new Cli().agents({ mine: [{ say: "Fine" }] });
  cli.env.PATH = cli.path("bin");
  const file = cli.path(".claude/agents/critic.md");
  mkdirSync(cli.path(".claude/agents"), { recursive: true });
  writeFileSync(file, '---\ndescription: "Finds \\e[2Jfaults"\ntools: Read\ncolor: red\n---\nBe hard.');
  writeFileSync(cli.path(".claude/agents/open.md"), "---\n");
  const stderr = `warning: ${cli.path(".claude/agents/open.md")}: its front matter has no closing --- line\n`;

  const shown = await cli.run("agents");
  expect(shown).toMatchObject({ code: 0, stderr });
  expect(shown.stdout).toMatch(/^opencode +built-in +via npx$/m);
  expect(shown.stdout).toMatch(/^critic +definition +mine +read-only +Finds faults$/m);
  expect(shown.stdout).toContain(`Not honoured in critic (${file}):\n  color\n`);

  const json = await cli.run("agents", "--json");
  expect(json).toMatchObject({ code: 0, stderr });
  expect(jsonLines(json.stdout).slice(3)).toMatchObject([
    { name: "gemini", source: "built-in", installed: false },
    { name: "mine", source: "settings", installed: true },
    { name: "critic", source: "definition", file, runsOn: "mine", readOnly: true, unhonoured: ["color"] },
  ]);
});

test("a Copilot definition runs by its title, and doctor names what it does not get", async () => {
  const cli = new Cli().agents({ mine: [{ say: "Fine" }] });
  cli.env.PATH = cli.path("bin");
  const file = cli.path(".github/agents/critic.agent.md");
  mkdirSync(cli.path(".github/agents"), { recursive: true });
  writeFileSync(file, "---\nname: The Critic\ntools: ['search', 'scribble']\n---\nBe hard.");
  const note = `Not honoured in ${file}: tools (scribble: not known to edit or run commands, so it is read-only).`;
  expect((await cli.run("doctor")).stdout).toContain(note);

  const { code, stdout, stderr } = await cli.run(
    "run",
    "-a",
    "The Critic",
    "--allow",
    "edit",
    "--allow",
    "fetch",
    "Go",
  );
  expect([code, stdout]).toEqual([0, "Fine\n"]);
  expect(stderr).toContain(note);
});

test.each([
  [["run", "-a", "one", "--agent", "two", "Go"], /--agent takes one value.*--fallback.*brood map/],
  [["run", "--check", "false", "--check=true", "Go"], /--check takes one value.*&&/],
  [["map", "rows.txt", "-p", "Fix {}", "-p", "Mend {}"], /--prompt takes one value/],
  [["merge", "--job", "j", "--into", "a", "--into", "b"], /--into takes one value/],
])("%j is refused, since an option has two values", async (args, message) => {
  const cli = new Cli().agents({ one: [{ say: "Fine" }], two: [{ say: "Fine" }] });
  expect(await cli.run(...args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
});

test("a run names an MCP key that is not read, and a field that is misspelled", async () => {
  const cli = new Cli().agents({ a: [{ say: "Done." }] });
  mkdirSync(cli.path("agents"));
  writeFileSync(cli.path("agents/critic.md"), "---\nallowed-tools: Read\nreadonly: true\nModel: big\n---\nReview it.");
  writeFileSync(cli.path("mcp.json"), JSON.stringify({ db: { command: "true", cwd: "db" } }));
  const { stdout, stderr } = await cli.run("run", "-a", "critic", "--mcp-config", "mcp.json", "--json", "go");
  expect(stderr).toContain('cwd of the server "db"');
  expect(stderr).toContain("critic.md: Model (write it as model).");
  expect(JSON.parse(stdout).warnings).toBeUndefined();
});

test("an untried agent is never downloaded, runs with a warning once installed, and hides no definition", async () => {
  const cli = new Cli().agents({
    mine: [{ say: "Mine" }],
    lead: [{ call: "spawn_agent", args: { prompt: "Go", subagent_type: "goose" }, say: true }],
  });
  cli.env.PATH = cli.path("bin");
  const { command, env } = scriptedAgent({ turns: [{ steps: [{ say: "Honk" }] }] });
  Object.assign(cli.env, env);
  const program = `#!/bin/sh\nexec ${command.map((word) => `'${word}'`).join(" ")}\n`;
  for (const folder of ["bin", ".claude/agents"]) mkdirSync(cli.path(folder), { recursive: true });
  for (const name of ["goose", "qwen"]) writeFileSync(cli.path(`bin/${name}`), program, { mode: 0o755 });
  writeFileSync(cli.path(".claude/agents/qwen.md"), "---\ndescription: Critic\n---\nBe hard.");

  const available = await cli.json("agents", "--available");
  expect(available).toContainEqual({ name: "cline", install: "npm install -g cline", untried: true });
  expect(available).not.toContainEqual(expect.objectContaining({ name: "goose" }));
  expect(await cli.run("run", "-a", "cline", "Go")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("cline is not installed. Install it with `npm install -g cline`."),
  });
  expect((await cli.json("agents")).slice(4)).toMatchObject([
    { name: "mine" },
    { name: "lead" },
    { name: "goose", installed: true, untried: true },
    { name: "qwen", source: "definition" },
  ]);
  expect(await cli.run("run", "-a", "qwen", "Go")).toMatchObject({ code: 0, stdout: "Mine\n" });
  expect(await cli.run("run", "-a", "goose", "Go")).toMatchObject({
    stdout: "Honk\n",
    stderr: expect.stringContaining("goose is untried"),
  });
  expect((await cli.run("run", "-a", "lead", "Go")).stdout).toContain("Agents may start it once the settings have");
});
