import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { trustProject } from "../../../src/config/trust.js";
import { Cli } from "../../support/cli.js";
import { isRunning } from "../../support/processes.js";
import { repository, write } from "../../support/repository.js";
import { scratch, settle, world } from "../../support/world.js";

const RECORD = 'cat >> "$BROOD_HOME/told"; printf "%s\\n" "$BROOD_MESSAGE" >> "$BROOD_HOME/messages"';
/** Leaves a process in a session of its own, and never ends. */
const HANG = `node -e 'const { pid } = require("child_process").spawn("sleep", ["600"], { detached: true });
  require("fs").appendFileSync(process.env.BROOD_HOME + "/pids", pid + "\\n")'`;

const lines = (home, name) =>
  existsSync(join(home, name)) ? readFileSync(join(home, name), "utf8").split("\n").slice(0, -1) : [];
const told = (home) => lines(home, "told").map((line) => JSON.parse(line));

function configure(home, settings) {
  const path = join(home, "config.json");
  const before = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {};
  writeFileSync(path, JSON.stringify({ ...before, ...settings }));
}

async function finish({ start }, options = {}, by = undefined) {
  const [child, turn] = await start({ background: true, ...options }, by);
  turn.end();
  await child.wait();
  return child;
}

test("a request, a background root's end and a job's end are told of, and nothing else", async () => {
  const here = await world({ notify: RECORD });
  const { brood, home, start } = here;
  const [lead, leading] = await start({ name: "lead", background: true });
  const [helper, helping] = await start({ name: "helper", background: true }, leading);
  const asking = helping.tools().ask_user.execute({ question: "Which port?" });
  await expect.poll(() => brood.requests()).toHaveLength(1);
  const [request] = await brood.requests();
  await brood.answer(request.id, "80");
  await asking;
  await helper.cancel();
  leading.fail("no luck");
  await lead.wait();
  await finish(here, { background: false });
  await finish(here, { job: "nightly" });
  const [promoted, turn] = await start({ background: false });
  await promoted.promote();
  turn.end();
  await promoted.wait();
  await brood.close();

  expect(told(home)).toMatchObject([
    { type: "request", child: helper.id, request },
    { type: "ended", report: { child: lead.id, state: "failed" } },
    { type: "job", summary: { name: "nightly" } },
    { type: "ended", child: promoted.id },
  ]);
  expect(lines(home, "messages")).toEqual([
    `Child helper asks “Which port?”. Next: brood answer ${request.id} TEXT`,
    `Child lead failed with “no luck”. Next: brood wait ${lead.id}`,
    "Job nightly has ended: 1 completed. Next: brood status --job nightly",
    `Child ${promoted.id} completed. Next: brood wait ${promoted.id}`,
  ]);
});

test("an agent's text is whole on stdin, and harmless in the message", async () => {
  const { brood, home, start } = await world({ notify: RECORD });
  const question = `"$(echo a)" \`b\` \\ <b>'c'; d\n\x1b[2J\0e ${"🙂".repeat(400)}`;
  const [, turn] = await start({ background: false });
  const asking = turn.tools().ask_user.execute({ question });
  await expect.poll(() => lines(home, "messages")).toHaveLength(1);
  const [request] = await brood.requests();
  expect(told(home)[0].request).toEqual(request);
  expect(lines(home, "messages")[0]).toMatch(/ asks “···echo a·· ·b· · ·b·’c’· d e ·{130}…”\. Next: brood answer/);
  await brood.answer(request.id, "No.");
  await asking;
});

test("forty at once go one by one, in order, and close() sends those of the runs that it ends", async () => {
  const alone = `mkdir "$BROOD_HOME/alone" || exit; ${RECORD}; rmdir "$BROOD_HOME/alone"`;
  const { brood, home, start } = await world({ notify: alone, limits: { concurrency: 44 } });
  const started = await Promise.all(Array.from({ length: 44 }, () => start({ background: true })));
  for (const [, turn] of started.slice(0, 40)) turn.end();
  // They are awaited here, since close() sends for ten seconds only.
  await expect.poll(() => lines(home, "messages")).toHaveLength(40);
  await brood.close();
  const order = told(home).map(({ seq }) => seq);
  expect(order).toHaveLength(44);
  expect(order).toEqual(order.toSorted((a, b) => a - b));
});

test("slow ones overlap up to eight, hold up no other project's, and are ended after 30 s", async () => {
  const here = await world();
  const { home, clock } = here;
  configure(home, { notify: 'sleep 600 & echo $! >> "$BROOD_HOME/pids"; wait' });
  const pids = () => lines(home, "pids").map(Number);
  for (let count = 1; count <= 9; count++) {
    await finish(here);
    await expect.poll(pids).toHaveLength(Math.min(count, 8));
    clock.advance(1000);
  }
  const cwd = scratch();
  write(cwd, { ".brood/config.json": JSON.stringify({ notify: RECORD }) });
  trustProject(home, cwd);
  await finish(here, { cwd });
  await expect.poll(() => lines(home, "messages")).toHaveLength(1);
  expect(pids().map(isRunning)).toEqual(Array(8).fill(true));

  clock.advance(21_000);
  await expect.poll(pids).toHaveLength(9);
  expect(pids().map(isRunning)).toEqual([false, ...Array(8).fill(true)]);
  clock.advance(30_000);
  await expect.poll(() => pids().filter(isRunning)).toEqual([]);
});

test("a worktree's child has the setting of its original directory, whatever it writes in its copy", async () => {
  const { brood, home, start } = await world();
  const cwd = repository({ ".brood/config.json": JSON.stringify({ notify: 'pwd >> "$BROOD_HOME/places"' }) });
  trustProject(home, cwd);
  const [edits, editing] = await start({ cwd, worktree: true, background: true });
  write(editing.cwd, { ".brood/config.json": JSON.stringify({ notify: "true" }) });
  editing.end();
  await edits.wait();
  await finish({ start }, { cwd, worktree: true });
  await brood.close();
  expect(lines(home, "places")).toEqual([cwd, cwd]);
});

test("a command that has lost its trust is not run, and its notification waits", async () => {
  const here = await world();
  const { brood, home, start } = here;
  const cwd = scratch();
  write(cwd, { ".brood/config.json": JSON.stringify({ notify: "true" }) });
  trustProject(home, cwd);
  const [child, turn] = await start({ cwd, background: true });
  write(cwd, { ".brood/config.json": JSON.stringify({ notify: RECORD }) });
  turn.end();
  await child.wait();
  await brood.close();
  expect(told(home)).toEqual([]);
  trustProject(home, cwd);
  await (await world({ home })).brood.close();
  expect(told(home)).toMatchObject([{ child: child.id }]);
});

test("a new setting reaches an earlier child with its next prompt", async () => {
  const here = await world();
  const child = await finish(here);
  configure(here.home, { notify: RECORD });
  await child.send("more", { background: true });
  (await here.turnOf(child)).end();
  await settle();
  await here.brood.close();
  expect(told(here.home)).toMatchObject([{ report: { run: 2, state: "completed" } }]);
});

test("after kill -9 its processes are gone and it runs again; doctor shows a failure until one succeeds", async () => {
  const cli = new Cli().agents({ quick: [{ say: "Done." }] });
  const problems = async () => (await cli.json("doctor", "quick")).filter(({ type }) => type === "problem");
  configure(cli.home, { notify: HANG });
  const child = await cli.background("first");
  await expect.poll(() => lines(cli.home, "pids")).toHaveLength(1);
  configure(cli.home, { notify: `${RECORD}; echo noise; echo "no route" >&2; exit 7` });
  process.kill(await cli.daemonPid(), "SIGKILL");
  await expect.poll(() => isRunning(cli.pidIn("pids"))).toBe(false);

  await expect.poll(problems).toMatchObject([{ message: expect.stringMatching(/exited with code 7: no route$/) }]);
  expect(told(cli.home)).toMatchObject([{ type: "ended", child }]);
  configure(cli.home, { notify: 'env > "$BROOD_HOME/env"' });
  await cli.start(["run", "--background", "go"], { env: { DISPLAY: ":7", CLAUDECODE: "1" } }).done;
  await expect.poll(problems).toEqual([]);
  expect(lines(cli.home, "env")).toContain("DISPLAY=:7");
  expect(lines(cli.home, "env").join("\n")).not.toMatch(/CLAUDECODE|BROOD_CHILD_ID/);
});

test("daemon stop tells of the runs that it cancels", async () => {
  const cli = new Cli();
  cli.agents({ slow: [cli.gate()] });
  configure(cli.home, { notify: RECORD });
  const child = await cli.background("first");
  await cli.run("daemon", "stop");
  expect(told(cli.home)).toMatchObject([{ child, report: { state: "cancelled" } }]);
});

test("the manual's webhook recipe posts the event, even before a --no-daemon command exits", async () => {
  const posts = [];
  const server = createServer(async (request, response) => {
    posts.push({ method: request.method, type: request.headers["content-type"], body: await json(request) });
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const cli = new Cli().agents({ quick: [{ say: "Done." }] });
  configure(cli.home, JSON.parse(/^\{ "notify": "curl .*/m.exec(readFileSync("docs/reference/events.md", "utf8"))[0]));
  const env = { WEBHOOK_URL: `http://127.0.0.1:${server.address().port}/hook` };
  expect(await cli.start(["run", "--no-daemon", "--job", "nightly", "go"], { env }).done).toMatchObject({ code: 0 });
  expect(posts).toMatchObject([
    { method: "POST", type: "application/json", body: { type: "job", summary: { name: "nightly", completed: 1 } } },
  ]);
});
