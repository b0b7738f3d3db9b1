import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { Message } from "../../../src/lifecycle/records.js";
import { broodCommand, Cli, jsonLines } from "../../support/cli.js";

test("wait prints reports in the order asked, and exits as the first that did not complete", async () => {
  const cli = new Cli().agents({ good: [{ say: "Fine" }], bad: [{ exit: 1 }], slow: [{ hold: true }] });
  const [good, bad, slow] = await Promise.all(["good", "bad", "slow"].map((name) => cli.background(name, "-a", name)));
  await cli.run("cancel", "slow");
  const { code, stdout } = await cli.run("wait", "good", "slow", "bad", "good", "--json");
  expect(jsonLines(stdout).map((report) => report.child)).toEqual([good, slow, bad]);
  expect(code).toBe(130);
  expect((await cli.run("wait", "good", "nobody")).code).toBe(4);
});

test("wait's timeout ends the wait, not the child, and still prints the reports that are in", async () => {
  const cli = new Cli().agents({ quick: [{ say: "Fine" }], slow: [{ hold: true }] });
  await Promise.all([cli.background("quick"), cli.background("slow", "-a", "slow")]);
  await cli.until("quick", { state: "completed" });
  const { code, stdout } = await cli.run("wait", "slow", "quick", "--timeout", "0", "--json");
  expect({ code, reports: jsonLines(stdout) }).toMatchObject({ code: 124, reports: [{ text: "Fine" }] });
  expect((await cli.run("wait", "slow", "--any", "--timeout", "0")).code).toBe(124);
  expect(await cli.json("ps")).toMatchObject([{ name: "slow", state: "background" }]);
});

test("wait --any takes only the winner's report", async () => {
  const cli = new Cli();
  cli.agents({ a: [cli.gate("a"), { say: "A" }], b: [cli.gate("b"), { say: "B" }] });
  await Promise.all([cli.background("a"), cli.background("b", "-a", "b")]);
  const any = cli.json("wait", "a", "b", "--any");
  cli.open("b");
  expect(await any).toMatchObject([{ text: "B" }]);
  cli.open("a");
  expect(await cli.json("inbox", "--wait")).toMatchObject([{ text: "A" }]);
});

test("each BROOD_INBOX gets only its own reports", async () => {
  const cli = new Cli().agents({ a: [{ say: "Done" }] });
  const env = { BROOD_INBOX: "ci" };
  await cli.start(["run", "--background", "--name", "x", "go"], { env }).done;
  await cli.until("x", { state: "completed" });
  expect(await cli.run("inbox")).toEqual({ code: 0, stdout: "", stderr: "Nothing unread.\n" });
  expect((await cli.start(["inbox"], { env }).done).stdout).toContain("Done");
});

test("ps draws the tree, cancel spares a background child, and --tree does not", async () => {
  const cli = new Cli().agents({ a: [{ hold: true }] });
  const lead = await cli.background("lead");
  const kid = await cli.background("kid", "--parent", "lead");
  const rows = (await cli.run("ps")).stdout.split("\n");
  expect(rows[1]).toMatch(new RegExp(`^${lead} +lead +background +a +\\d+s +go$`));
  expect(rows[2]).toMatch(new RegExp(`^└ ${kid} +kid `));
  expect((await cli.run("cancel", "lead")).stdout).toBe(`lead (${lead}) cancelled\n`);
  expect(await cli.json("ps")).toMatchObject([{ id: kid, parent: lead, cwd: cli.folder }]);
  expect(await cli.json("show", "kid")).toEqual(await cli.json("ps"));
  expect(await cli.json("cancel", "lead", "--tree")).toMatchObject([{ id: lead }, { id: kid, state: "cancelled" }]);
  expect(await cli.json("ps")).toEqual([]);
  expect(await cli.json("ps", "--all")).toHaveLength(2);
});

test("logs shows a transcript with one line a tool call, and as a chain in JSON", async () => {
  const cli = new Cli().agents({
    a: [{ think: "Hmm" }, { plan: ["Read"] }, { tool: "Read a.ts" }, { say: "Do" }, { say: "ne" }],
  });
  await cli.run("run", "--name", "x", "go");
  expect((await cli.run("logs", "x")).stdout).toBe(
    "> go\n\nHmm\n\nPlan\n  ○ Read\n\n● Read a.ts\n\nDone\n\nRun 1 completed\n",
  );
  const messages = await cli.json<Message>("logs", "x");
  expect(messages.map((message) => message.parentId)).toEqual([null, ...messages.slice(0, -1).map(({ id }) => id)]);
  expect(messages.at(-1)?.kind).toBe("outcome");
});

test("logs --tree --follow picks up a child that starts later, and ends with the tree", async () => {
  const cli = new Cli();
  const delegate = { run: [...broodCommand, "run", "-a", "kid", "--name", "kid", "go"] };
  cli.agents({ lead: [{ say: "Ready\n" }, cli.gate(), delegate, { say: "Over" }], kid: [{ say: "Hello" }] });
  await cli.background("lead");
  const logs = cli.start(["logs", "lead", "--tree", "--follow"]);
  await expect.poll(() => logs.output.stdout).toMatch(/^lead +│ Ready$/m);
  cli.open();
  const { code, stdout } = await logs.done;
  expect(code).toBe(0);
  expect(stdout).toMatch(/^kid +│ Hello$/m);
  expect(stdout).toMatch(/^lead +│ Over$/m);
  expect((await cli.run("logs", "lead", "--tree")).stdout).toMatch(/^# `lead` .*> Over\n.*\n## `kid` .*> Hello\n/s);
});

test("an agent's escape sequences reach no view, and JSON keeps them escaped", async () => {
  const text = "red\x1b[31m \x1b]0;title\x07\x9b2Jend";
  const cli = new Cli().agents({ a: [{ tool: text }, { say: text }] });
  await cli.background("x");
  await cli.until("x", { state: "completed" });
  for (const args of [["logs", "x"], ["show", "x"], ["inbox"], ["wait", "x", "--json"]]) {
    const { stdout } = await cli.run(...args);
    expect([...stdout].filter((character) => "\x1b\x07\x9b".includes(character))).toEqual([]);
    expect(stdout).toContain("end");
  }
  expect(await cli.json("wait", "x")).toMatchObject([{ text }]);
});

test("the demo plays a night and its morning, whatever git's settings, and leaves nothing", async () => {
  const cli = new Cli();
  mkdirSync(cli.path("tmp"));
  const env = { TMPDIR: cli.path("tmp"), GIT_DIR: cli.path("other"), GIT_CONFIG_PARAMETERS: "'commit.gpgsign=true'" };
  const { code, stdout, stderr } = await cli.start(["demo"], { env }).done;
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout).toContain("The agents are scripted");
  expect(stdout).toMatch(/^held +format .*\n +The guard objects to format\.test\.mjs/m);
  expect(stdout).toMatch(/^blocked +pay .*\n +There is no key for a card provider/m);
  expect(stdout).toMatch(/^landed +count .* proven/m);
  expect(stdout).toMatch(
    /^flaky `sh check\.sh` is flaky.*\nJob plan, on brood-plan · 6 tasks: 4 landed, 1 held, 1 blocked/m,
  );
  expect(stdout).toMatch(/^spare +1 /m);
  expect(stdout.match(/(?<=^[0-9a-f]{7} )\w+/gm)).toEqual(["Write", "Leave", "Count", "Open"]);
  expect(stdout).toContain("Would open: brood-plan into main, with count, gifts, readme");
  expect(stdout).toMatch(/^total .*\$1\.\d\d$/m);
  expect(stdout).toMatch(/^\d\d agent processes were started\. Still running: 0\.$/m);
  expect(readdirSync(cli.folder, { recursive: true })).toEqual(["tmp"]);
});

test("the demo leaves nothing when it is interrupted", async () => {
  const cli = new Cli();
  mkdirSync(cli.path("tmp"));
  const demo = cli.start(["demo"], { env: { TMPDIR: cli.path("tmp") } });
  await expect.poll(() => demo.output.stdout).toContain("$ brood work");
  demo.process.kill("SIGINT");
  expect(await demo.done).toMatchObject({ code: 130, stderr: "" });
  expect(readdirSync(cli.folder, { recursive: true })).toEqual(["tmp"]);
});

test("the demo says so if git is missing or too old", async () => {
  const cli = new Cli();
  const complaint = async () => (await cli.start(["demo"], { env: { PATH: cli.folder } }).done).stderr;
  expect(await complaint()).toContain("needs git 2.38 or later, and no git that runs is on the PATH");
  writeFileSync(cli.path("git"), "#!/bin/sh\necho git version 2.37.1\n", { mode: 0o755 });
  expect(await complaint()).toContain("needs git 2.38 or later, and this is git version 2.37.1");
});
