import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { defineAgent } from "../../src/index.js";
import { openHost } from "../../src/supervisor/host.js";
import { hosted } from "../../src/surfaces/library/agent.js";
import { childTools } from "../../src/surfaces/mcp/child-tools.js";
import { manualClock } from "../support/clock.js";
import { scratch } from "../support/world.js";

/** Its agents hold a first turn that says "hold", fail one that says "fail", and give "lead" a child. */
async function supervisor(home = scratch(), cwd = home) {
  const prompts: string[] = [];
  const agent = defineAgent(async ({ text, signal, spawn }) => {
    prompts.push(text);
    if (text.endsWith("hold") && !text.startsWith("Your last run")) {
      await new Promise((resolve) => signal.addEventListener("abort", resolve));
    }
    if (text.endsWith("fail") && !text.startsWith("Your last run")) throw new Error("Broken");
    if (text === "lead") await (await spawn({ agent: "other", prompt: "help" })).wait();
    return text;
  });
  const functions = new Map(["fake", "other"].map((name) => [name, hosted(agent)]));
  const clock = manualClock();
  const host = await openHost({ home, tools: childTools, functions, clock, settings: { defaultAgent: "fake" } });
  onTestFinished(() => host.close());
  const { api } = host.admit({ env: {}, cwd });
  const start = (prompt: string, key?: string) => api.spawn({ job: "j", key, prompt, background: true });
  const reportOf = async ({ child, prompt, run }) => {
    const { value, lease } = await api.wait({ id: child.id, prompt, run });
    if (lease) await api.acknowledge({ lease });
    return value;
  };
  const run = async (prompt: string, key?: string) => reportOf(await start(prompt, key));
  const map = async (template: string, values: string[], { keyed = false, ...more } = {}) => {
    const rows = values.map((label) => ({
      label,
      prompt: template.replace("{}", label),
      ...(keyed && { key: label }),
    }));
    const mapped = await api.map({ each: {}, source: "/-", template, rows, ...more });
    return { ...mapped, reports: await Promise.all(mapped.children.map((child) => reportOf({ child }))) };
  };
  return { api, host, clock, prompts, start, reportOf, run, map };
}

test("a completed key gives its report again, and warns of a new prompt", async () => {
  const { prompts, start, run, reportOf } = await supervisor();
  const first = await run("one", "k");
  expect(await run("one", "k")).toEqual(first);
  const changed = await start("two", "k");
  expect(changed.notes).toEqual([expect.stringContaining("is not done again")]);
  expect(await reportOf(changed)).toEqual(first);
  expect((await run("one")).child).toBe((await run("one")).child);
  expect(prompts).toEqual(["one", "one"]);
});

test("callers of one key at one moment get one child, whether it is new, live, cancelled or failed", async () => {
  const { api, prompts, start, run, reportOf } = await supervisor();
  const thrice = (prompt: string) => Promise.all([1, 2, 3].map(() => start(prompt, prompt)));
  const held = [...(await thrice("hold")), await start("hold", "hold")];
  await expect.poll(() => prompts).toEqual(["hold"]);
  const [{ id }] = await api.cancelJob({ job: "j" });
  expect(held.map(({ child }) => child.id)).toEqual([id, id, id, id]);
  const failed = await run("fail", "fail");
  expect(failed.state).toBe("failed");

  for (const [prompt, child] of Object.entries({ hold: id, fail: failed.child })) {
    const reports = await Promise.all((await thrice(prompt)).map(reportOf));
    expect(reports).toMatchObject(Array(3).fill({ child, run: 2, state: "completed" }));
  }
  expect(prompts).toHaveLength(4);
  expect(await api.jobs({})).toMatchObject([{ name: "j", live: 0, completed: 2, failed: 0, cancelled: 0 }]);
});

test("a key is any text, and is matched whole", async () => {
  const { api, run } = await supervisor();
  const { child } = await run("x", "first");
  const keys = [
    child,
    child.slice(0, 3),
    "org/repo#12",
    "org/repo#1",
    "%",
    "' OR 1 --",
    "K",
    "k",
    " k",
    "\0\n",
    "__proto__",
  ];
  for (const key of [...keys, ...keys]) await run("x", key);
  expect((await api.job({ job: "j" })).children.map(({ key }) => key)).toEqual(["first", ...keys]);
});

test("a follow-up with a key is given once, and a step's report stays its own", async () => {
  const { api, prompts, run, reportOf } = await supervisor();
  const first = await run("one", "k");
  const send = async (prompt: string) => reportOf(await api.send({ id: first.child, prompt, key: prompt }));
  const [second, twin] = await Promise.all([send("two"), send("two")]);
  await send("three");
  expect([twin, await send("two"), await run("one", "k")]).toEqual([second, second, first]);
  expect(prompts).toEqual(["one", "two", "three"]);
});

test("a bad job name, a key without a job, and two rows with one key start nothing", async () => {
  const { api, map } = await supervisor();
  await expect(api.spawn({ job: "a b", prompt: "x" })).rejects.toThrow(/job.*letters, digits/);
  await expect(api.spawn({ key: "k", prompt: "x" })).rejects.toThrow("Give --job NAME too");
  await expect(map("Fix {}", ["a", "b", "a"], { keyed: true })).rejects.toThrow("Rows 1 and 3 have the same key");
  expect([(await api.list({ all: true })).children, await api.jobs({})]).toEqual([[], []]);
});

test("a job's end is told once, after its last child's, and again after a retry", async () => {
  const { api, map, reportOf } = await supervisor();
  const ends = async () => (await api.events({ after: 0 })).events.filter(({ type }) => type === "job");
  const { job } = await map("Fix {}", ["a", "fail", "c"], { concurrency: 1 });
  expect(await ends()).toMatchObject([{ job, summary: { live: 0, completed: 2, failed: 1 } }]);
  expect((await api.events({ after: 0 })).events.at(-1)?.type).toBe("job");

  const [child, ...others] = await api.retry({ job, agent: "other" });
  expect([await reportOf({ child }), others]).toMatchObject([{ state: "completed", agent: "other", row: 2 }, []]);
  await map("Fix {}", ["a", "fail", "c"]);
  expect(await ends()).toMatchObject([{}, { summary: { completed: 3, failed: 0 } }]);
});

test("a job goes with its last child in a prune, and its keys are then new", async () => {
  const { api, clock, run } = await supervisor();
  const first = await run("one", "k");
  clock.advance(1000);
  await api.prune({ olderThan: 0 });
  expect(await api.jobs({})).toEqual([]);
  expect((await run("one", "k")).child).not.toBe(first.child);
});

test("a name means the job of the caller's project, and from elsewhere only if it is the only one", async () => {
  const { api, host, run } = await supervisor();
  const [there, elsewhere] = [scratch(), scratch()].map((cwd) => {
    mkdirSync(join(cwd, ".git"));
    return host.admit({ env: {}, cwd }).api;
  });
  const { child } = await run("one", "k");
  expect((await elsewhere.list({ job: "j" })).children).toMatchObject([{ id: child }]);
  const other = await there.spawn({ job: "j", key: "k", prompt: "one" });
  expect((await there.list({ job: "j" })).children).toMatchObject([{ id: other.child.id }]);
  await expect(elsewhere.list({ job: "j" })).rejects.toThrow("Several projects");
  expect(await api.jobStatus({})).toMatchObject([{ shadowed: false }, { shadowed: true }]);
});

test("a listing's filters reach ended children, and a job's their descendants", async () => {
  const { api, clock, start, run } = await supervisor();
  const tasks = async (filters: object) => (await api.list(filters)).children.map(({ task }) => task);
  await start("hold");
  await run("lead");
  clock.advance(120_000);
  await api.wait({ id: (await api.spawn({ prompt: "fail" })).child.id });
  expect(await tasks({ job: "j" })).toEqual(["hold", "lead", "help"]);
  expect(await tasks({ agent: "other" })).toEqual(["help"]);
  expect(await tasks({ since: "1m" })).toEqual(["hold", "fail"]);
  expect(await tasks({ job: "j", state: "completed", agent: "fake" })).toEqual(["lead"]);
  expect((await api.list({ state: "failed" })).children).toMatchObject([
    { endedAt: new Date(clock.now()).toISOString(), error: { message: expect.stringContaining("Broken") } },
  ]);
});

test("a changed prompt is held back before any row starts, and keys added to a finished map redo nothing", async () => {
  const { api, prompts, map } = await supervisor();
  const { reports } = await map("Fix {}", ["a", "b"]);
  expect((await map("Mend {}", ["a", "b", "c"], { careful: true })).heldBack).toContain("redoes 2 rows");
  expect(await api.jobs({})).toHaveLength(1);
  for (const template of ["Fix {}", "Mend {}"]) {
    expect((await map(template, ["a", "b"], { keyed: true, careful: true })).reports).toEqual(reports);
  }
  expect(prompts).toEqual(["Fix a", "Fix b"]);
});

test.each([false, true])("a map that was begun in store format 1 goes on (with keys: %s)", async (keyed) => {
  const home = scratch();
  // "Fix one" completed, and "Fix two" failed its check.
  copyFileSync("tests/fixtures/maps/format-1.db", join(home, "brood.db"));
  const { api, prompts, map } = await supervisor(home, "/");
  const [[done], [failed]] = [await api.list({ state: "completed" }), await api.list({ state: "failed" })].map(
    ({ children }) => children,
  );
  const { reports } = await map("Fix {}", ["one", "two"], { keyed, each: { check: "true" } });
  expect(reports).toMatchObject([
    { child: done.id, run: 1 },
    { child: failed.id, run: 2, state: "completed" },
  ]);
  expect(prompts).toEqual([expect.stringContaining("Fix two")]);
  expect(await api.jobs({})).toMatchObject([{ completed: 2, failed: 0 }]);
});
