import { copyFileSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { defineAgent } from "../../src/index.js";
import { openDatabase } from "../../src/store/sqlite.js";
import { dial } from "../../src/supervisor/daemon/dial.js";
import { openHost } from "../../src/supervisor/host.js";
import { Cli } from "../support/cli.js";
import { repository, traces } from "../support/repository.js";
import { readLog, scratch, transcript, world } from "../support/world.js";

function alter(home: string, sql: string): void {
  const database = openDatabase(join(home, "brood.db"));
  database.exec(`DROP TRIGGER IF EXISTS messages_are_final; ${sql}`);
  database.close();
}

/** A copy of the store, as a supervisor that was killed at this moment would leave it. */
function snapshot(home: string): string {
  const copy = scratch();
  const database = openDatabase(join(home, "brood.db"));
  database.exec(`VACUUM INTO '${join(copy, "brood.db")}'`);
  database.close();
  return copy;
}

/** The methods that the commands and the dashboard call. */
async function methodsOn(home: string) {
  const host = await openHost({ home, tools: undefined as never });
  onTestFinished(() => host.close());
  return host.admit({ env: { HOME: home, PATH: "" }, cwd: home }).api;
}

const DAMAGE: [string, (column: string) => string][] = [
  ["cut short", (column) => `substr(${column}, 1, 9)`],
  ["cut inside a character", (column) => `substr(${column}, 1, 9) || CAST(x'c3' AS TEXT)`],
  ["empty", () => "''"],
  ["null", () => "'null'"],
  ["an empty object", () => "'{}'"],
];

const RECORDS = DAMAGE.flatMap(([how, spoil]) => [
  [`a child that is ${how}`, `UPDATE children SET body = ${spoil("body")} WHERE id = 'ID'`, "completed"],
  [`a run that is ${how}`, `UPDATE runs SET body = ${spoil("body")} WHERE child = 'ID'`, "failed"],
  [`a report's item that is ${how}`, `UPDATE items SET body = ${spoil("body")} WHERE id = 'ID.r1'`, "completed"],
]).concat([["a run that is missing", "DELETE FROM runs WHERE child = 'ID'", "failed"]]);

test.each(RECORDS)("%s stops nothing else; doctor names it and prune removes it", async (_, sql, state) => {
  const { brood, home, start } = await world();
  const [bad, badTurn] = await start({ background: true });
  const [good, goodTurn] = await start({ background: true });
  badTurn.end("bad's work");
  goodTurn.end("good's work");
  await expect.poll(async () => (await good.show()).state).toBe("completed");
  await brood.close();
  alter(home, sql.replace("ID", bad.id));

  const api = await methodsOn(home);
  expect((await api.list({ all: true })).children.map(({ id }) => id)).toEqual([bad.id, good.id]);
  expect(Object.keys(await api.activity({ ids: [bad.id, good.id] }))).toHaveLength(2);
  await api.timeline({ id: bad.id });
  expect((await api.doctor({})).problems).toEqual([expect.stringMatching(`${bad.id}.* is damaged.*brood prune`)]);
  const { value, lease = 0 } = await api.inbox({});
  expect(value).toMatchObject([
    { child: bad.id, state, text: "bad's work" },
    { child: good.id, state: "completed", text: "good's work" },
  ]);
  await api.acknowledge({ lease });
  expect((await api.wait({ id: bad.id })).value).toMatchObject({ state });
  expect(await api.prune({ olderThan: "1000d", discard: [bad.id] })).toContainEqual(
    expect.objectContaining({ child: bad.id, state: "removed" }),
  );
  expect((await api.doctor({})).problems).toEqual([]);
});

test.each([
  ["child", "UPDATE children SET body = '{' WHERE id = 'ID'"],
  ["run", "UPDATE runs SET body = '{' WHERE child = 'ID'"],
  ["missing run", "DELETE FROM runs WHERE child = 'ID'"],
])("a parent that waited for a live child with a damaged %s gets a report of its failure", async (_, sql) => {
  const first = await world();
  const [lead, leadTurn] = await first.start({ background: true });
  const [child] = await first.start({ background: true }, leadTurn);
  leadTurn.end();
  await expect.poll(async () => (await lead.show()).waiting).toEqual({ on: "children" });
  const home = snapshot(first.home);
  alter(home, sql.replace("ID", child.id));

  const { brood, turnOf } = await world({ home });
  const woken = await turnOf(lead);
  expect(woken.text).toMatch(new RegExp(`${child.id} is damaged`));
  woken.end("coped");
  expect(await (await brood.get(lead.id)).wait()).toMatchObject({ state: "completed", text: "coped" });
});

test("the healthy children of a damaged parent go on, and a follow-up to the parent says what is wrong", async () => {
  const first = await world();
  const [lead, leadTurn] = await first.start({ background: true });
  const [middle, middleTurn] = await first.start({ background: true }, leadTurn);
  const [child] = await first.start({ background: true }, middleTurn);
  const home = snapshot(first.home);
  alter(home, `UPDATE children SET body = '' WHERE id IN ('${lead.id}', '${middle.id}')`);

  const { brood, turnOf } = await world({ home });
  const again = await (await brood.get(child.id)).send("go on");
  (await turnOf(child)).end("healthy");
  expect(await again.wait()).toMatchObject({ state: "completed", text: "healthy" });
  const parent = await brood.get(middle.id);
  expect(await (await parent.send("go on")).wait()).toMatchObject({
    error: { message: expect.stringContaining("is damaged") },
  });
  await expect(parent.merge()).rejects.toThrow(`is damaged. If it has work, that is in worktrees/${middle.id}`);
  await expect(brood.spawn({ prompt: "x", parent: middle.id })).rejects.toThrow("is damaged. Choose another parent");
  expect(await parent.show()).toMatchObject({ parent: lead.id, state: "failed" });
});

test("the reader of a damaged prompt is told that it was lost", async () => {
  const first = await world();
  const [child, turn] = await first.start({ background: true });
  await child.send("and then this");
  await child.cancel();
  turn.end();
  await first.brood.close();
  alter(first.home, `UPDATE items SET body = '{"id' WHERE inbox = 'child:${child.id}' AND state = 'unread'`);

  const { brood, turnOf } = await world({ home: first.home });
  await (await brood.get(child.id)).send("go on");
  expect((await turnOf(child)).text).toMatch(/was lost, because its record is damaged.*go on/s);
});

test.each(DAMAGE)("a transcript with rows that are %s shows the rest, and the gaps", async (_, spoil) => {
  async function* talker() {
    yield { kind: "thought", text: "hm" };
    yield "one ";
    yield { kind: "thought", text: "hm" };
    yield "the second piece ";
    yield { kind: "thought", text: "hm" };
    yield "three";
  }
  const first = await world({ agents: { talker: defineAgent(talker) } });
  const child = await first.brood.spawn({ agent: "talker", prompt: "talk" });
  await child.wait();
  await first.brood.close();
  alter(
    first.home,
    `UPDATE messages SET text = ${spoil("text")} WHERE text LIKE '%second%';
     UPDATE messages SET data = ${spoil("data")} WHERE kind = 'outcome'`,
  );

  const { brood } = await world({ home: first.home });
  const again = await brood.get(child.id);
  const shown = (await transcript(again)).filter(({ kind }) => kind !== "thought").map(({ text }) => text);
  const gap = expect.stringContaining("is missing here");
  expect(shown).toEqual(["talk", "one ", gap, "three", gap]);
  expect((await again.wait()).text).toMatch(/^one .*is missing here.*three$/s);
});

test("the commands show a gap, a map redoes only its damaged rows, and a lost child's worktree is kept", async () => {
  const cli = new Cli();
  cli.agents({
    quick: { log: cli.path("log"), turns: [{ steps: [{ say: "done" }] }] },
    editor: [{ run: ["sh", "-c", "echo 1 > a.txt"] }, { say: "edited" }],
  });
  const repo = repository();
  writeFileSync(cli.path("rows.txt"), "a\nb\nc\n");
  const map = () => cli.json<{ child: string; row: number }>("map", "rows.txt", "-p", "Do {}");
  const [rows, [edited]] = await Promise.all([
    map(),
    cli.json<{ child: string; worktree: { path: string } }>("run", "-a", "editor", "--worktree", "--cwd", repo, "go"),
  ]);
  const [a, b, c] = rows.sort((one, other) => one.row - other.row).map(({ child }) => child);
  await (await dial(cli.home, { type: "stop" }))?.closed;
  alter(
    cli.home,
    `UPDATE children SET body = '{' WHERE id IN ('${a}', '${edited.child}');
     UPDATE runs SET body = '{' WHERE child = '${b}';
     UPDATE messages SET text = '"Do' WHERE child = '${c}' AND kind = 'prompt'`,
  );

  expect((await map()).sort((one, other) => one.row - other.row)).toMatchObject([
    { state: "completed", child: expect.not.stringMatching(a), run: 1 },
    { state: "completed", child: b, run: 2 },
    { state: "completed", child: c, run: 1 },
  ]);
  const [logs, fork] = await Promise.all([cli.run("logs", c), cli.run("run", "--fork", c, "again")]);
  expect([logs.stdout, fork.code]).toEqual([expect.stringMatching(/is missing here.*done/s), 0]);
  expect(readLog(cli.path("log")).prompts.at(-1)).toMatch(/is missing here.*done/s);

  const card = (await cli.run("send", a, "go on")).stderr;
  expect(card).toContain("Start a new child");
  expect(card).not.toContain("brood send");

  expect((await cli.run("prune", "--older-than", "0")).stdout).toContain(`look in ${edited.worktree.path}`);
  expect(existsSync(join(edited.worktree.path, "a.txt"))).toBe(true);
  await cli.run("prune", "--discard", edited.child);
  expect([existsSync(edited.worktree.path), traces(repo)]).toEqual([false, []]);
});

test.each(DAMAGE)("a format 1 store migrates with a child or a run that is %s", async (_, spoil) => {
  const worker = "(SELECT min(child) FROM runs WHERE body ->> '$.agent' = 'worker')";
  for (const [table, column, runs] of [
    ["children", "id", 2],
    ["runs", "child", 1],
  ]) {
    const home = scratch();
    copyFileSync("tests/fixtures/stores/format-1.db", join(home, "brood.db"));
    alter(home, `UPDATE ${table} SET body = ${spoil("body")} WHERE ${column} = ${worker}`);
    const api = await methodsOn(home);
    expect((await api.doctor({})).problems).toEqual([expect.stringContaining("is damaged")]);
    expect(await api.usage({})).toMatchObject([{ group: "worker", runs }, { group: "lead" }]);
  }
});

test.each(DAMAGE)("a row of the ledger that is %s hides no other", async (_, spoil) => {
  const home = scratch();
  copyFileSync("tests/fixtures/stores/format-1.db", join(home, "brood.db"));
  await (await world({ home })).brood.close();
  const spoilt = ["agent", "project", "at", "costUsd"].map((column) => `${column} = ${spoil(`'${column}'`)}`);
  alter(home, `UPDATE usage SET ${spoilt} WHERE agent = 'lead'`);
  const { brood } = await world({ home });
  for (const by of ["agent", "project", "day"] as const) {
    expect(await brood.usage({ by })).toContainEqual(expect.objectContaining({ inputTokens: 20, costUsd: 1 }));
  }
});

test.each(DAMAGE)("a team's task that is %s keeps its place, and each other number its task", async (_, spoil) => {
  const first = await world();
  const [lead, turn] = await first.start({ team: true });
  for (const subject of ["first", "second", "third"]) await turn.tools().task_create.execute({ subject });
  turn.end();
  await lead.wait();
  await first.brood.close();
  alter(first.home, `UPDATE tasks SET body = ${spoil("body")} WHERE id = 1`);

  const { brood, turnOf } = await world({ home: first.home });
  const again = await brood.get(lead.id);
  await again.send("go on");
  await (await turnOf(lead)).tools().task_claim.execute({ id: 2 });
  expect(await again.tasks()).toMatchObject([
    { id: 1, subject: "(its record is damaged)" },
    { id: 2, subject: "second", status: "in_progress" },
    { id: 3, subject: "third", status: "pending" },
  ]);
});

test("damaged records of merges under way stop no other merge", async () => {
  const [cwd, home] = [repository(), scratch()];
  await (await world({ home })).brood.close();
  const rows = DAMAGE.map(([, spoil], at) => `('c${at}', '${cwd}', ${spoil(`'{"move":{"top":""}}'`)})`);
  alter(home, `INSERT INTO moves VALUES ${rows}`);
  const [child, turn] = await (await world({ home })).start({ cwd, worktree: true });
  writeFileSync(join(turn.cwd, "new.txt"), "new");
  turn.end();
  await child.wait();
  expect(await child.merge()).toMatchObject({ state: "merged" });
});
