import { spawnSync } from "node:child_process";
import { getEventListeners } from "node:events";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { connect, defineAgent } from "../../../src/index.js";
import { Cli } from "../../support/cli.js";
import { repository, write } from "../../support/repository.js";
import { scratch, settle, world } from "../../support/world.js";

/** Its default agent says the last line of its prompt, and fails while that is in `failing`. */
async function echoing() {
  const [prompts, failing] = [[], new Set()];
  const echo = defineAgent(async ({ text }) => {
    const line = text.split("\n").at(-1);
    prompts.push(line);
    if (failing.has(line)) throw new Error("Not yet.");
    return line;
  });
  return { ...(await world({ agents: { echo }, defaultAgent: "echo" })), prompts, failing };
}

function warnings() {
  const spy = vi.spyOn(process, "emitWarning").mockReturnValue();
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.calls.map(([text]) => text);
}

test("run gives the report of a child that is promoted meanwhile", async () => {
  const { brood, turnOf } = await world();
  const running = brood.run({ prompt: "go", name: "slow" });
  await settle();
  const child = await brood.get("slow");
  await child.promote();
  await settle();
  (await turnOf(child)).end("late");
  expect(await running).toMatchObject({ state: "completed", text: "late" });
});

test("a program that runs again gets the report of each step, and repeats none", async () => {
  const { brood, prompts } = await echoing();
  for (let pass = 0; pass < 2; pass++) {
    const child = await brood.job("j").spawn({ key: "org/repo#12", prompt: "first" });
    expect(await child.wait()).toMatchObject({ text: "first", run: 1 });
    for (const key of ["second", "third"]) expect((await (await child.send(key, { key })).wait()).text).toBe(key);
  }
  expect(prompts).toEqual(["first", "second", "third"]);
});

test("a map whose prompt has changed is refused, unless it has keys or is fresh", async () => {
  const { brood, prompts } = await echoing();
  const [job, items] = [brood.job("j"), [{ file: "a" }, { file: "b" }]];
  await job.map(items, { prompt: ({ file }) => `fix ${file}` });
  const prompt = ({ file }) => `mend ${file}`;
  await expect(job.map(items, { prompt })).rejects.toThrow(/redoes 2 rows.*--key.*--fresh/);
  expect(prompts).toEqual(["fix a", "fix b"]);
  expect(await job.map(items, { prompt, fresh: true })).toMatchObject([{ text: "mend a" }, { text: "mend b" }]);
});

test("a map gives reports in the items' order, and run again redoes only what failed", async () => {
  const { brood, prompts, failing } = await echoing();
  const told = warnings();
  const job = brood.job("j");
  const options = { prompt: (item) => `do ${item}`, key: String };
  async function* items() {
    yield* [1, 2, 3];
  }
  failing.add("do 2");
  expect((await job.map(items(), options)).map(({ state }) => state)).toEqual(["completed", "failed", "completed"]);
  failing.clear();
  expect(await job.map(new Set([3, 2, 1]), options)).toMatchObject(
    ["do 3", "do 2", "do 1"].map((text, at) => ({ state: "completed", text, row: at + 1 })),
  );
  expect(await job.map([], options)).toEqual([]);
  expect(await job.map([1], { prompt: () => "next stage" })).toMatchObject([{ text: "next stage" }]);
  expect(prompts).toEqual(["do 1", "do 2", "do 3", "do 2", "next stage"]);
  expect(told()).toEqual([]);
});

test("a map keeps to its concurrency, and to one budget for all", async () => {
  const spender = defineAgent(async function* () {
    yield { kind: "usage", usage: { costUsd: 1 } };
  });
  const { brood } = await world({ agents: { spender } });
  const reports = await brood
    .job("j")
    .map([1, 2, 3, 4], { agent: "spender", prompt: String, concurrency: 1, maxCost: 1.5 });
  expect(reports.map(({ error }) => error?.kind)).toEqual([undefined, "budget", "budget", "budget"]);
  expect(await brood.jobs()).toMatchObject([{ usage: { costUsd: 2 } }]);
});

test.each([
  [(brood) => brood.job("no/name").run({ prompt: "go" }), /^job: /],
  [(brood) => brood.job().run({ prompt: "go" }), /needs a name/],
  [(brood) => brood.run({ prompt: "go", key: "k" }), /only within a job/],
  [(brood) => brood.run("go"), /object of options/],
  [(brood) => brood.run({ prompt: "go", signal: new AbortController() }), /expected an AbortSignal/],
  [(brood) => brood.run({ prompt: "go", env: { "A=secret": "" } }), /^(?!.*secret)env: /],
  [(brood) => brood.run({ prompt: "go", schema: z.date() }), /^schema: Date/],
  [(brood) => brood.job("j").map([1, 2], { prompt: String, key: () => "k" }), /same key/],
  [(brood) => brood.job("j").map([{ id: "a" }, {}], { prompt: () => "go", key: ({ id }) => id }), /index 1/],
  [(brood) => brood.job("j").map([1], { prompt: "go" }), /function of an item/],
  [(brood) => brood.job("j").map(Promise.resolve([1]), { prompt: String }), /iterable/],
])("the mistake %# is refused before anything starts", async (call, message) => {
  const { brood } = await world();
  await expect(async () => call(brood)).rejects.toMatchObject({
    code: "usage",
    message: expect.stringMatching(message),
  });
  expect(await brood.list({ all: true })).toEqual([]);
});

test("retry resumes only what did not complete, and gives the new reports", async () => {
  const { brood, failing } = await echoing();
  const job = brood.job("j");
  failing.add("b").add("c");
  const [a, b] = await job.map(["a", "b", "c"], { prompt: String });
  failing.clear();
  expect(await brood.retry([a.child, b.child])).toMatchObject([{ text: "b", run: 2, state: "completed" }]);
  expect(await job.retry()).toMatchObject([{ text: "c", run: 2, state: "completed" }]);
});

test("a job merges its children's work in its own project, where another has its name", async () => {
  const writer = defineAgent(async ({ cwd, text }) => write(cwd, { [text]: text }));
  const { brood } = await world({ agents: { writer }, defaultAgent: "writer" });
  const [ours, theirs] = [repository(), repository()].map((cwd) => brood.job("j", { cwd }));
  await theirs.run({ prompt: "theirs" });
  await ours.run({ prompt: "ours", worktree: true });
  expect(await ours.merge({ dryRun: true })).toMatchObject([{ state: "merged", files: ["ours"], dryRun: true }]);
});

test("a job with no child is empty, and leaves another project's job of its name alone", async () => {
  const { brood, start } = await world();
  const job = brood.job("j", { cwd: scratch() });
  const results = () => Promise.all([job.list(), job.retry(), job.cancel(), job.merge()]);
  expect(await results()).toEqual([[], [], [], []]);
  const [theirs] = await start({ background: true }, brood.job("j", { cwd: scratch() }));
  expect(await results()).toEqual([[], [], [], []]);
  expect(await theirs.show()).toMatchObject({ state: "background" });
  await expect(brood.job("a b").list()).rejects.toMatchObject({ code: "usage" });
});

test("a job is the same through a link to its project, and warns of a key that was done in another directory", async () => {
  const { brood, prompts } = await echoing();
  const [top, link, warned] = [repository(), join(scratch(), "link"), warnings()];
  write(top, { "web/a": "" });
  symlinkSync(join(top, "web"), link);
  for (const cwd of [link, join(top, "web")]) await brood.job("j", { cwd }).run({ key: "k", prompt: "lint" });
  expect(warned()).toEqual([]);
  await brood.job("j", { cwd: top }).run({ key: "k", prompt: "lint" });
  expect(warned()).toEqual([expect.stringContaining(`was given another directory, ${join(top, "web")}`)]);
  expect(prompts).toEqual(["lint"]);
});

test("a Standard Schema gives the output with its defaults and transforms", async () => {
  const { start } = await world();
  const [, parent] = await start();
  const schema = z.object({ risk: z.string().transform(Number), tags: z.array(z.string()).default([]) });
  const [child, turn] = await start({ schema }, parent);
  expect(turn.instructions).toContain('"risk":{"type":"string"}');
  turn.end('{"risk": "3"}');
  expect((await child.wait()).output).toEqual({ risk: 3, tags: [] });
});

test.each([
  ["refines", z.object({ n: z.number().refine(async (n) => n > 1, "too few") }), "n: too few"],
  ["throws", z.unknown().transform(() => JSON.parse("{")), "JSON"],
  ["offers no JSON Schema", mini.object({ n: mini.string() }), "n: "],
])("a value that is refused by a schema that %s is never completed", async (_, schema, cause) => {
  const { brood } = await echoing();
  warnings();
  const prompt = '{"n": 1}';
  const reports = [
    await brood.run({ prompt, schema }),
    ...(await brood.job("j").map([prompt], { prompt: String, schema })),
  ];
  for (const report of reports) {
    expect(report).toMatchObject({
      state: "failed",
      error: { kind: "invalid_output", message: expect.stringContaining(cause) },
    });
    expect(report).not.toHaveProperty("output");
  }
});

test("a JSON Schema that zod has made is used as it stands", async () => {
  const { start } = await world();
  const [, turn] = await start({ schema: z.toJSONSchema(z.object({ n: z.number() })) });
  expect(turn.instructions).toContain('"additionalProperties":false');
});

test("a signal cancels what it was given to, starts nothing once aborted, and is let go with the report", async () => {
  const { brood } = await echoing();
  const stop = new AbortController();
  const { signal } = stop;
  await brood.run({ prompt: "quick", signal });
  expect(getEventListeners(signal, "abort")).toEqual([]);

  const options = { agent: "puppet", prompt: "go", signal };
  const running = [brood.run(options), brood.job("j").map([1, 2], { ...options, prompt: String, concurrency: 1 })];
  await settle();
  running.push(brood.run(options));
  stop.abort(new Error("Enough."));
  expect((await Promise.all(running)).flat().map(({ state }) => state)).toEqual(Array(4).fill("cancelled"));
  await expect(brood.run(options)).rejects.toThrow("Enough.");
  expect(await brood.list({ all: true })).toHaveLength(5);
});

test("through the daemon, a job has its schema, its signal and its env, which is never stored", async () => {
  const say = ["sh", "-c", 'printf \'{"length": %s}\' "$(printf %s "$TOKEN" | wc -c)"'];
  const cli = new Cli().agents({ measure: [{ run: say, say: true }], stuck: [{ hold: true }] });
  await cli.run("ps");
  const brood = await connect({ home: cli.home });
  onTestFinished(() => brood[Symbol.asyncDispose]());
  const job = brood.job("j", { cwd: cli.folder });
  const options = { env: { TOKEN: "not-for-the-store" }, schema: z.object({ length: z.number().transform(String) }) };
  const measured = { state: "completed", output: { length: "17" } };

  const child = await job.spawn({ ...options, prompt: "go", keepAlive: 0 });
  expect(await child.wait()).toMatchObject(measured);
  expect(await (await child.send("again", { key: "k" })).wait()).toMatchObject({ ...measured, run: 2 });
  expect(await job.map([1], { ...options, prompt: String })).toMatchObject([measured]);
  const stop = new AbortController();
  const stuck = await job.spawn({ agent: "stuck", prompt: "go", signal: stop.signal });
  stop.abort();
  expect((await stuck.wait()).state).toBe("cancelled");
  await job.spawn({ agent: "stuck", prompt: "go on" });
  expect(await job.cancel()).toHaveLength(1);
  expect(await job.list()).toHaveLength(4);

  const stored = readdirSync(cli.home).filter((name) => name.startsWith("brood.db"));
  expect(stored.map((name) => readFileSync(join(cli.home, name), "latin1")).join()).not.toContain(options.env.TOKEN);
  await brood[Symbol.asyncDispose]();
  await expect(brood.jobs()).rejects.toMatchObject({ code: "unavailable" });
});

test("a child whose daemon dies goes on with the env of its handle", async () => {
  const cli = new Cli();
  cli.agents({ teller: [cli.gate(), { run: ["printenv", "TOKEN"], say: true }] });
  const daemon = await cli.run("ps").then(() => cli.daemonPid());
  const brood = await connect({ home: cli.home });
  onTestFinished(() => brood.close());
  const child = await brood.spawn({ prompt: "go", cwd: cli.folder, background: true, env: { TOKEN: "mine" } });
  process.kill(daemon, "SIGKILL");
  cli.open();
  expect(await child.wait()).toMatchObject({ state: "completed", text: expect.stringContaining("mine") });
});

test("a program's types follow from its schemas", () => {
  const flags = "--ignoreConfig --noEmit --strict --skipLibCheck --target es2023 --module nodenext --types node";
  const sample = join(import.meta.dirname, "typed-sample.ts");
  const compiled = spawnSync("node_modules/.bin/tsc", [...flags.split(" "), sample], { encoding: "utf8" });
  expect(compiled).toMatchObject({ status: 0, stdout: "" });
});
