import { join } from "node:path";
import { expect, test } from "vitest";
import { scriptedAgent } from "../../src/testing/index.js";
import { isRunning } from "../support/processes.js";
import { runProgram } from "../support/program.js";
import { readLog, scratch, settle, transcript, world } from "../support/world.js";

/** Runs a program that hosts a supervisor with these agents, and kills itself outright when it calls `die`. */
async function crash(home, agents, body) {
  const program = `
    const die = () => process.kill(process.pid, "SIGKILL");
    const never = new Promise(() => setInterval(() => {}, 1000));
    const brood = await openSupervisor({ home: ${JSON.stringify(home)}, limits: { concurrency: 2 }, agents: ${agents} });
    ${body}`;
  expect(await runProgram(program)).toMatchObject({ signal: "SIGKILL", stderr: "" });
}

test("a child that ended just before the supervisor was killed is delivered; one in mid-turn is interrupted", async () => {
  const home = scratch();
  await crash(
    home,
    `{ puppet: defineAgent(async function* (turn) {
      if (turn.text === "lead") {
        await turn.spawn({ agent: "puppet", prompt: "cut", name: "cut", background: true });
        await turn.spawn({ agent: "puppet", prompt: "ends", name: "ends", background: true });
      }
      yield turn.text + " said this";
      if (turn.text === "cut") await never;
      if (turn.text === "ends") turn.defer(die);
    }) }`,
    `await brood.spawn({ agent: "puppet", prompt: "lead", name: "lead" });`,
  );
  const { brood, turnOf, waitingTurns } = await world({ home });
  const lead = await brood.get("lead");
  const turn = await turnOf(lead);
  expect(turn.reports.toSorted((a, b) => a.text.localeCompare(b.text))).toMatchObject([
    { state: "failed", error: { kind: "interrupted" }, text: "cut said this" },
    { state: "completed", text: "ends said this" },
  ]);
  turn.end("both");
  expect(await lead.wait()).toMatchObject({ state: "completed", run: 1, text: "both" });
  expect(waitingTurns(await brood.get("cut"))).toEqual([]);
});

test("a report that a cut-off turn carried comes again, and the turn's prompt does not", async () => {
  const home = scratch();
  await crash(
    home,
    `{ puppet: defineAgent(async (turn) => {
      if (turn.text !== "lead") return "result";
      await (await turn.spawn({ agent: "puppet", prompt: "x" })).wait();
      die();
    }) }`,
    `await brood.spawn({ agent: "puppet", prompt: "lead", name: "lead" });`,
  );
  const { brood, turnOf } = await world({ home });
  expect(await brood.inbox()).toMatchObject([{ error: { kind: "interrupted" } }]);
  const lead = await (await brood.get("lead")).send("go on");
  const turn = await turnOf(lead);
  expect(turn.reports).toMatchObject([{ text: "result", repeated: true }]);
  expect(
    turn
      .history()
      .filter(({ kind }) => kind === "prompt")
      .map(({ text }) => text),
  ).toEqual(["lead", "go on"]);
});

test("after a kill, agents are ended, and accepted work waits for a caller to bring an environment", async () => {
  const home = scratch();
  const log = join(scratch(), "log");
  const turns = [{ when: "hold", steps: [{ say: "holding" }, { hold: true }] }, { steps: [{ say: "ran" }] }];
  await crash(
    home,
    JSON.stringify({ agent: scriptedAgent({ log, stubborn: true, turns }) }),
    `for (const name of ["hold1", "hold2"]) {
      const child = await brood.spawn({ agent: "agent", prompt: name, name });
      for await (const { kind } of child.messages()) if (kind === "text") break;
    }
    await brood.spawn({ agent: "agent", prompt: "queued", name: "queued" });
    die();`,
  );
  await expect.poll(() => readLog(log).starts.map(({ pid }) => isRunning(pid))).toEqual([false, false]);

  const { brood } = await world({ home, agents: { agent: scriptedAgent({ turns }) } });
  await settle();
  expect(await brood.list()).toMatchObject([{ name: "queued", state: "background", waiting: { on: "caller" } }]);
  const queued = await brood.get("queued");
  expect(await queued.wait()).toMatchObject({ state: "completed", run: 1, text: "ran" });
  expect((await transcript(queued)).map(({ kind }) => kind)).toEqual(["prompt", "text", "outcome"]);
});

test("the timeout of a lead that waits on its children is counted anew", async () => {
  const home = scratch();
  const agents = `{
    lead: defineAgent(async (turn) => void (await turn.spawn({ agent: "limited", prompt: "x", background: true }))),
    limited: defineAgent(() => Promise.reject(new Error("Usage limit reached. Resets in 2 hours."))),
  }`;
  const body = `
    const lead = await brood.spawn({ agent: "lead", name: "lead", prompt: "x", timeout: "1m", onLimit: "wait" });
    while ((await brood.list()).map(({ waiting }) => waiting?.on).join() !== "children,provider");
    die();`;
  await crash(home, agents, body);
  const { brood, clock } = await world({ home });
  await settle();
  clock.advance(60_000);
  expect(await (await brood.get("lead")).wait()).toMatchObject({ error: { kind: "timeout" } });
});
