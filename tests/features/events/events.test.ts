import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { defineAgent, RunFailure } from "../../../src/index.js";
import { openDatabase } from "../../../src/store/sqlite.js";
import { scriptedAgent } from "../../../src/testing/index.js";
import { eventsUntil } from "../../support/events.js";
import { runProgram } from "../../support/program.js";
import { commit, repository, write } from "../../support/repository.js";
import { scratch, world } from "../../support/world.js";

const quick = defineAgent(async ({ text }) => text);
const run = async (brood, options = {}) => (await brood.spawn({ agent: "quick", prompt: "go", ...options })).wait();
const typesOf = (events) => events.map(({ type }) => type);

/** All that is stored, found by the start of one more run, which is left out. */
async function stored(brood) {
  const { child } = await run(brood);
  return (await eventsUntil(brood.events({ after: 0 }), { child })).slice(0, -1);
}

test("a run's start, its question, the answer and its end are told in that order, and so is its job's end", async () => {
  const { brood, start } = await world();
  const events = brood.events();
  const [child, turn] = await start({ job: "night" });
  const asking = turn.tools().ask_user.execute({ question: "Which port?" });
  const { request } = (await eventsUntil(brood.events({ after: 0 }), { type: "request" })).at(-1);
  await brood.answer(request.id, "443");
  await asking;
  turn.end("It is 443.");
  const about = { child: child.id, job: "night", at: expect.stringMatching(/^\d{4}-.*Z$/) };
  expect(await eventsUntil(events, { type: "job" })).toEqual([
    { seq: 1, ...about, type: "started", run: 1 },
    { seq: 2, ...about, type: "task", task: expect.objectContaining({ outcome: "working" }) },
    { seq: 3, ...about, type: "request", request },
    { seq: 4, ...about, type: "answered", request, outcome: "answered" },
    { seq: 5, ...about, type: "ended", report: await child.wait() },
    { seq: 6, ...about, type: "task", task: expect.objectContaining({ outcome: "completed" }) },
    {
      seq: 7,
      ...about,
      child: undefined,
      type: "job",
      summary: expect.objectContaining({ live: 0, completed: 1 }),
      outcomes: { completed: 1 },
    },
  ]);
});

test("a parked run is told of as waiting, and starts and ends once", async () => {
  let turns = 0;
  const limited = defineAgent(async () => {
    if (turns++ === 0) throw new RunFailure("quota", "Spent.", { resetAt: new Date(clock.now() + 60_000) });
  });
  const { brood, clock } = await world({ agents: { limited } });
  await brood.spawn({ agent: "limited", prompt: "go", onLimit: "wait" });
  const [, parked] = await eventsUntil(brood.events({ after: 0 }), { type: "waiting" });
  expect(parked.waiting).toEqual({ on: "provider", until: expect.any(String) });
  clock.advance(3_600_000);
  const events = await eventsUntil(brood.events({ after: 0 }), { type: "ended" });
  expect(typesOf(events)).toEqual(["started", "waiting", "ended"]);
});

test("each merge is told of with its record, whatever came of it", async () => {
  const cwd = repository();
  const writer = defineAgent(async (turn) => write(turn.cwd, { [turn.text]: "theirs\n" }));
  const { brood } = await world({ agents: { quick, writer } });
  const work = async (prompt) => brood.get((await run(brood, { agent: "writer", prompt, cwd, worktree: true })).child);
  const children = [await work("a.txt"), await work("b.txt")];
  commit(cwd, { "b.txt": "mine\n" });
  const merges = [];
  for (const child of [...children, children[0]]) merges.push(await child.merge());
  expect(merges.map(({ state }) => state)).toEqual(["merged", "conflict", "unchanged"]);
  expect((await stored(brood)).flatMap(({ merge }) => merge ?? [])).toEqual(merges);
});

test("without `after`, events begin at the call, however late they are read, and reading takes no report", async () => {
  const { brood } = await world({ agents: { quick } });
  await run(brood);
  const events = brood.events();
  const { id } = await brood.spawn({ agent: "quick", prompt: "x".repeat(20_000), background: true });
  await eventsUntil(brood.events({ after: 2 }), { type: "ended" });
  const [started, ended] = await eventsUntil(events, { type: "ended" });
  expect(started).toMatchObject({ seq: 3, child: id });
  expect(ended.report.text).toHaveLength(16_000);
  expect((await brood.inbox())[0].text).toHaveLength(20_000);
});

test("a reader that stops holds up nobody, and later has every event of several pages", async () => {
  const { brood } = await world({ agents: { quick } });
  const events = brood.events()[Symbol.asyncIterator]();
  await Promise.all([events.next(), run(brood)]);
  await Promise.all(Array.from({ length: 210 }, () => run(brood)));
  const rest = await eventsUntil(events, { seq: 422 });
  expect(rest.map(({ seq }) => seq)).toEqual(Array.from({ length: 421 }, (_, index) => index + 2));
});

test("following ends with its signal's reason, quietly at a close, and at once for a place that is not there", async () => {
  const { brood } = await world();
  const stop = new AbortController();
  const [aborted, closed] = [eventsUntil(brood.events({ signal: stop.signal })), eventsUntil(brood.events())];
  stop.abort(new Error("Enough."));
  await expect(aborted).rejects.toThrow("Enough.");
  await expect(eventsUntil(brood.events({ after: 9 }))).rejects.toThrow("There is no event 9");
  await expect(eventsUntil(brood.events({ after: -1 }))).rejects.toMatchObject({ code: "usage" });
  await brood.close();
  expect(await closed).toEqual([]);
});

test("a job's follower may begin before the job, and a name that two other projects have is refused", async () => {
  const { brood } = await world({ agents: { quick } });
  const events = eventsUntil(brood.events({ job: "night" }), { type: "job" });
  await run(brood, { job: "day" });
  await run(brood, { job: "night", cwd: repository() });
  expect((await events).map(({ seq, job }) => [seq, job])).toEqual([6, 7, 8, 9, 10].map((seq) => [seq, "night"]));
  await run(brood, { job: "night", cwd: repository() });
  await expect(eventsUntil(brood.events({ job: "night" }))).rejects.toThrow("Several projects");
  await run(brood, { job: "night" });
  expect(await eventsUntil(brood.events({ job: "night", after: 0 }), {})).toMatchObject([{ seq: 16 }]);
});

test("across a crash each run starts and ends once, and a request that died is cancelled before its run ends", async () => {
  const home = scratch();
  const asker = scriptedAgent({ turns: [{ steps: [{ ask: "npm test", kind: "execute" }] }] });
  const program = `
    const quick = defineAgent(() => new Promise(() => {}));
    const agents = { quick, asker: ${JSON.stringify(asker)} };
    const brood = await openSupervisor({ home: ${JSON.stringify(home)}, agents, limits: { concurrency: 1 } });
    await brood.spawn({ agent: "asker", name: "asking", prompt: "go", delegate: false });
    for await (const { type } of brood.events({ after: 0 })) if (type === "request") break;
    for (const name of ["working", "queued"]) await brood.spawn({ agent: "quick", name, prompt: "go" });
    process.kill(process.pid, "SIGKILL");`;
  expect(await runProgram(program)).toMatchObject({ signal: "SIGKILL", stderr: "" });
  const { brood } = await world({ home, agents: { quick } });
  const children = await Promise.all(["asking", "working", "queued"].map((name) => brood.get(name)));
  for (const child of children) await child.wait();
  const events = await stored(brood);
  const [asking, working, queued] = children.map(({ id }) => events.filter(({ child }) => child === id));
  expect(asking).toMatchObject([
    { type: "started" },
    { type: "request" },
    { type: "answered", outcome: "cancelled", request: asking[1].request },
    { type: "ended", report: { error: { kind: "interrupted" } } },
  ]);
  expect(typesOf(working)).toEqual(["started", "ended"]);
  expect(queued).toMatchObject([{ type: "started" }, { type: "ended", report: { state: "completed" } }]);
  expect(await brood.requests()).toEqual([]);
});

test("prune removes the events of what it removes, and no seq is used again, even after a restart", async () => {
  const first = await world({ agents: { quick } });
  const unread = await first.brood.spawn({ agent: "quick", prompt: "go", background: true });
  await eventsUntil(first.brood.events({ after: 0 }), { type: "ended" });
  await run(first.brood, { job: "night" });
  await first.brood.prune({ olderThan: 0 });
  await first.brood.close();
  const { brood } = await world({ home: first.home, agents: { quick } });
  const { child } = await run(brood);
  expect(await eventsUntil(brood.events({ after: 0 }), { child })).toMatchObject([
    { seq: 1, child: unread.id },
    { seq: 2, child: unread.id },
    { seq: 8 },
  ]);
});

test.each(["'{\"seq\": 2, '", "x'ff00'", "'null'", "'[]'", "'{}'", '\'{"seq": 2, "type": "ended"}\''])(
  "an event whose record has become %s is skipped",
  async (body) => {
    const first = await world({ agents: { quick } });
    for (let count = 0; count < 2; count++) await run(first.brood);
    await first.brood.close();
    const database = openDatabase(join(first.home, "brood.db"));
    database.exec(`UPDATE events SET body = ${body} WHERE seq = 2`);
    database.close();
    const { brood } = await world({ home: first.home, agents: { quick } });
    expect((await stored(brood)).map(({ seq }) => seq)).toEqual([1, 3, 4]);
  },
);

test("a store of format 1 gains an empty log, which tells of its children's next runs", async () => {
  const home = scratch();
  copyFileSync("tests/fixtures/stores/format-1.db", join(home, "brood.db"));
  const { brood } = await world({ home, agents: { worker: quick } });
  const { id } = await (await brood.get("failed")).send("go on");
  expect(await eventsUntil(brood.events({ after: 0 }), { type: "ended" })).toMatchObject([
    { seq: 1, child: id, type: "started", run: 2 },
    { seq: 2, child: id, report: { run: 2, state: "completed" } },
  ]);
});
