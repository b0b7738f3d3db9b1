import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { Child, Report } from "../../src/lifecycle/records.js";
import { broodCommand, Cli, jsonLines } from "../support/cli.js";
import { readLog } from "../support/world.js";

const MAP = ["map", "rows.txt", "--prompt", "Fix {}"];

/** Its agent echoes its prompt, and for a row that says "slow" first waits for the gate. */
function withRows(...rows: string[]): Cli {
  const cli = new Cli();
  const echo = [{ usage: { costUsd: 1 } }, { echo: true as const }];
  const turns = [{ when: "slow", steps: [{ say: "Begun" }, cli.gate(), ...echo] }, { steps: echo }];
  writeFileSync(cli.path("rows.txt"), rows.join("\n"));
  return cli.agents({ a: { turns, log: cli.path("log") } });
}

const taskIn = (text: string) => text.match(/Fix .*/g)?.at(-1);
const prompts = (cli: Cli) => readLog(cli.path("log")).prompts.map(taskIn);
const byRow = (stdout: string) => jsonLines<Report>(stdout).sort((a, b) => (a.row ?? 0) - (b.row ?? 0));
const reports = async (cli: Cli, ...args: string[]) => byRow((await cli.run(...MAP, "--json", ...args)).stdout);
const waits = async (cli: Cli) => (await cli.json<Child>("ps")).map(({ waiting }) => waiting?.on ?? "working");

test("each row gets a child and a report, and an edited file redoes nothing until --fresh", async () => {
  const cli = withRows("a", "b");
  const { code, stdout, stderr } = await cli.run(...MAP);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "\n2 rows: 2 completed · $2.00\n" });
  expect(stdout).toMatch(/Row 2: b\nReport from \w+ \(a\): completed\n/);
  expect(await cli.json("inbox")).toEqual([]);

  writeFileSync(cli.path("rows.txt"), Buffer.from("\ufeffb\r\nb\r\na\r\n", "utf16le"));
  const again = await reports(cli);
  expect(again.map(({ row, run, text }) => [row, run, taskIn(text)])).toEqual([
    [1, 1, "Fix b"],
    [2, 1, "Fix b"],
    [3, 1, "Fix a"],
  ]);
  expect(prompts(cli).sort()).toEqual(["Fix a", "Fix b", "Fix b"]);

  const fresh = await reports(cli, "--fresh");
  expect(new Set([...again, ...fresh].map(({ child }) => child)).size).toBe(6);
  expect(await reports(cli)).toEqual(fresh);
});

test("off a terminal, a changed prompt that would redo completed rows is refused", async () => {
  const cli = withRows("a", "b");
  await cli.run(...MAP);
  const changed = ["map", "rows.txt", "--prompt", "Fix {} well"];
  expect(await cli.run(...changed)).toMatchObject({ code: 2, stderr: expect.stringMatching(/2 rows.*--key.*--fresh/) });
  expect(await cli.run(...changed, "--key", "{}")).toMatchObject({ code: 0 });
  expect(prompts(cli)).toHaveLength(2);
  expect(await cli.run(...changed, "--fresh")).toMatchObject({ code: 0 });
  expect(prompts(cli)).toHaveLength(4);
});

test("a bad row starts nothing", async () => {
  const cli = withRows();
  writeFileSync(cli.path("rows.csv"), "path\na\nb,c\n");
  const result = await cli.run("map", "rows.csv", "--prompt", "Fix {path}");
  expect(result).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("rows.csv: line 3") });
  expect(await cli.json("ps", "--all")).toEqual([]);
});

test("Ctrl-C cancels the rows, and running again resumes the same children", async () => {
  const cli = withRows("a", "slow", "c");
  const running = cli.start([...MAP, "--json", "--concurrency", "1"]);
  await expect.poll(() => prompts(cli)).toEqual(["Fix a", "Fix slow"]);
  running.process.kill("SIGINT");
  const { code, stdout, stderr } = await running.done;
  expect(code).toBe(130);
  expect(stderr).toMatch(/1 completed, 2 cancelled[\s\S]*Run the same command again/);
  expect(readLog(cli.path("log")).starts).toHaveLength(2);

  cli.open();
  const again = await reports(cli);
  expect(again.map(({ child }) => child)).toEqual(byRow(stdout).map(({ child }) => child));
  expect(again).toMatchObject([1, 2, 2].map((run) => ({ state: "completed", run })));
  expect(again[1].text).toMatch(/Your last run was stopped[\s\S]*Fix slow/);
  expect(taskIn(again[2].text)).toBe("Fix c");
  expect(again[2].text).not.toContain("Your last run");
});

test("after kill -9 of the daemon the queued rows go on, and the interrupted one is resumed", async () => {
  const cli = withRows("slow", "b", "c");
  const running = cli.start([...MAP, "--json", "--concurrency", "1"]);
  await expect.poll(() => prompts(cli)).toEqual(["Fix slow"]);
  process.kill(await cli.daemonPid(), "SIGKILL");
  const { code, stdout } = await running.done;
  expect(code).toBe(1);
  expect(byRow(stdout)).toMatchObject([
    { error: { kind: "interrupted" } },
    { state: "completed" },
    { state: "completed" },
  ]);

  cli.open();
  expect(await reports(cli)).toMatchObject([2, 1, 1].map((run) => ({ state: "completed", run })));
  expect(prompts(cli)).toEqual(["Fix slow", "Fix b", "Fix c", "Fix slow"]);
});

test("one budget covers all rows, and a larger one lets them go on", async () => {
  const cli = withRows("a", "b", "c");
  const spent = { error: { kind: "budget", message: "The map has cost $2, and its budget is $1.5." } };
  const limited = ["--concurrency", "1", "--max-cost", "1.5"];
  expect(await reports(cli, ...limited)).toMatchObject([{ state: "completed" }, spent, spent]);
  expect(await reports(cli, ...limited)).toMatchObject([{ state: "completed" }, spent, spent]);
  expect(prompts(cli)).toEqual(["Fix a", "Fix b"]);
  const { stderr } = await cli.run(...MAP, ...limited);
  expect(stderr).toContain("To go on with the 2 over budget, run the job's own command again with a higher --max-cost");
  expect(stderr).not.toContain("brood retry");

  const again = await reports(cli, "--max-cost", "10");
  expect(again).toMatchObject([1, 4, 4].map((run) => ({ state: "completed", run })));
  expect(again[2].text.match(/Fix c/g)).toHaveLength(1);
});

test("a row's check gets its value, and a row that fails it is resumed with the reason", async () => {
  const cli = withRows("it's here", "missing");
  writeFileSync(cli.path("it's here"), "");
  const check = ["--check", "test -f '{}'"];
  expect(await reports(cli, ...check)).toMatchObject([{ state: "completed" }, { error: { kind: "check" } }]);
  writeFileSync(cli.path("missing"), "");
  expect((await reports(cli, ...check))[1]).toMatchObject({
    state: "completed",
    text: expect.stringContaining("Your last run failed (check)"),
  });
});

test("rows outlive the command, follow a new concurrency, and do not count against a tree's limit", async () => {
  const cli = withRows("slow 1", "slow 2", "slow 3");
  const settings = JSON.parse(readFileSync(cli.path("config.json"), "utf8"));
  writeFileSync(cli.path("config.json"), JSON.stringify({ ...settings, limits: { concurrency: 1, children: 1 } }));
  const [{ child: parent }] = await cli.json<Report>("run", "lead");
  const ids = (await cli.run(...MAP, "--parent", parent, "--background")).stdout;
  await expect.poll(() => waits(cli)).toEqual(["working", "slot", "slot"]);
  expect((await cli.run(...MAP, "--parent", parent, "--background", "--concurrency", "2")).stdout).toBe(ids);
  await expect.poll(() => waits(cli)).toEqual(["working", "working", "slot"]);

  expect(await cli.run("run", "--background", "--parent", parent, "one")).toMatchObject({ code: 0 });
  expect(await cli.run("run", "--background", "--parent", parent, "two")).toMatchObject({ code: 2 });
  cli.open();
  expect(await cli.json("wait", ...ids.trim().split("\n"))).toMatchObject([1, 2, 3].map((row) => ({ row })));
});

test("a row's permission request is announced with the command that answers it", async () => {
  const cli = withRows("a").agents({ a: [{ ask: "rm x", kind: "execute", allowed: [{ say: "Removed" }] }] });
  const running = cli.start(MAP);
  await expect.poll(() => running.output.stderr).toContain("brood approve");
  await cli.run("approve", /brood approve (\w+)/.exec(running.output.stderr)?.[1] ?? "");
  expect(await running.done).toMatchObject({ code: 0, stdout: expect.stringContaining("Removed") });
});

test("a resumed row finds its work in its worktree, and the summary's command merges them all", async () => {
  const names = ["a", "b", "c", "d", "e", "f", "g"];
  const cli = withRows(...names);
  const again = [{ say: "Again" }];
  const touch = (name: string) => ({ when: `Fix ${name}`, steps: [{ run: ["touch", name] }, { say: "Done" }] });
  cli.agents({ a: { turns: [{ when: "Your last run", steps: again }, ...names.map(touch), { steps: again }] } });
  const sh = (script: string) => {
    const identity = "git config --global user.name A && git config --global user.email a@example.com";
    return cli.startProgram(["sh", "-c", `${identity} && ${script}`, "sh", ...broodCommand]).done;
  };
  await sh("git init -q repo && git -C repo commit -q --allow-empty -m First");
  const map = [...MAP, "--cwd", "repo", "--worktree", "--check"];
  expect(await cli.run(...map, "test {} != c")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("failed row 3"),
  });

  const { code, stderr } = await cli.run(...map, "test -f {}");
  expect(code).toBe(0);
  expect(await sh(`cd repo && "$@" ${/brood (merge .*)/.exec(stderr)?.[1]}`)).toMatchObject({ code: 0 });
  expect((await sh("ls repo")).stdout).toBe(`${names.join("\n")}\n`);
});

test("what a map has spent outlasts a prune of some rows, but not --fresh or the end of its job", async () => {
  const cli = withRows("a", "b", "c");
  const states = async (...args: string[]) =>
    (await reports(cli, "--max-cost", "1.5", "--concurrency", "1", ...args)).map(({ state }) => state);
  expect(await states()).toEqual(["completed", "failed", "failed"]);
  const [first, second] = await cli.json("ps", "--all");
  expect(await cli.json("prune", "--discard", first.id, "--discard", second.id)).toMatchObject(
    ["removed", "removed", "kept"].map((state) => ({ state })),
  );
  expect(await states()).toEqual(["failed", "failed", "failed"]);
  expect(await states("--fresh")).toEqual(["completed", "failed", "failed"]);
  expect(await cli.json("prune", "--older-than", "0")).not.toContainEqual(expect.objectContaining({ state: "kept" }));
  expect(await states()).toEqual(["completed", "failed", "failed"]);
});

test("a row's unread failure is superseded when the map runs it again", async () => {
  const cli = new Cli().agents({ a: [{ exit: 1 }] });
  writeFileSync(cli.path("rows.txt"), "a");
  await cli.run(...MAP, "--background");
  await expect.poll(() => cli.json("ps")).toEqual([]);
  cli.agents({ a: [{ say: "Fixed." }] });
  expect(await reports(cli)).toMatchObject([{ state: "completed", run: 2 }]);
  expect(await cli.json("inbox")).toEqual([]);
});
