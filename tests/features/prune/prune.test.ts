import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openDatabase } from "../../../src/store/sqlite.js";
import { Cli } from "../../support/cli.js";
import { repository, traces } from "../../support/repository.js";

const names = async (cli: Cli) => (await cli.json("ps", "--all")).map(({ name }) => name);
const prune = (cli: Cli) => cli.json("prune", "--older-than", "0");

test("prune removes an old tree whole, and keeps one that is recent, live or unread", async () => {
  const cli = new Cli();
  cli.agents({
    quick: [{ say: "done" }],
    lead: [{ call: "spawn_agent", args: { prompt: "go", subagent_type: "quick" } }, { say: "led" }],
    slow: [cli.gate()],
  });
  await Promise.all([cli.run("run", "-a", "lead", "--name", "lead", "go"), cli.background("unread")]);
  await cli.background("slow", "-a", "slow");
  await cli.until("unread", { state: "completed" });
  expect((await cli.run("prune")).stdout).toMatch(/^Removed 0 children.\nKept 3 children from the last 7d.*\n.*live/);
  expect(await cli.run("prune", "--discard", "slow")).toMatchObject({ code: 2 });
  const trees = Object.fromEntries((await prune(cli)).map((tree) => [tree.name, tree]));
  expect(trees).toMatchObject({
    lead: { state: "removed", children: 2 },
    unread: { why: "unread" },
    slow: { why: "live" },
  });

  cli.open();
  await cli.run("wait", "slow", "unread");
  await prune(cli);
  await cli.run("daemon", "stop");
  const database = openDatabase(cli.path("brood.db"));
  const left = ["children", "runs", "messages", "items"].flatMap((table) =>
    database.prepare(`SELECT * FROM ${table}`).all(),
  );
  database.close();
  expect(left).toEqual([]);
});

test("unmerged work is kept until it is discarded, even when its repository is gone", async () => {
  const cli = new Cli().agents({ editor: [{ run: ["sh", "-c", "echo 1 > a.txt"] }, { say: "done" }] });
  const repos = { one: repository(), two: repository() };
  const run = ([name, repo]: string[]) => cli.json("run", "--worktree", "--cwd", repo, "--name", name, "go");
  const reports = (await Promise.all(Object.entries(repos).map(run))).flat();
  rmSync(join(repos.two, ".git"), { recursive: true });
  expect(await prune(cli)).toMatchObject([{ why: "unmerged" }, { why: "unmerged" }]);
  expect(await cli.run("prune", "--discard", "one", "--discard", "two")).toMatchObject({ code: 0 });
  expect([await names(cli), traces(repos.one)]).toEqual([[], []]);
  expect(reports.map(({ worktree }) => existsSync(worktree.path))).toEqual([false, false]);
});

test("a fork that stays keeps its source", async () => {
  const cli = new Cli().agents({ quick: [{ say: "done" }] });
  await cli.run("run", "--name", "source", "go");
  const fork = await cli.background("fork", "--fork", "source");
  await cli.until("fork", { state: "completed" });
  expect(await prune(cli)).toMatchObject([{ why: "forked", by: fork }, { why: "unread" }]);
  await cli.run("inbox");
  await prune(cli);
  expect(await names(cli)).toEqual([]);
});
