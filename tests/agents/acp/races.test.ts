import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import * as processes from "../../../src/system/processes.js";
import { scriptedAgent } from "../../../src/testing/index.js";
import { isRunning } from "../../support/processes.js";
import { readLog, scratch, settle, transcript, world } from "../../support/world.js";

/** While it is set, agents are streams that the test writes to, since no real process can act within our tick. */
let streams;
const { openProcesses } = processes;
const opening = vi.spyOn(processes, "openProcesses").mockImplementation(async (folder) => {
  const real = await openProcesses(folder);
  return { start: (options) => streams?.() ?? real.start(options), close: () => real.close() };
});
afterAll(() => opening.mockRestore());

const LIMIT = "5-hour usage limit reached. Resets in 4hr 19min.";
const OUTCOMES = {
  diagnostic: { state: "failed", error: { kind: "quota" } },
  response: { state: "completed" },
  cancel: { state: "cancelled" },
  exit: { state: "failed", error: { kind: "crashed" } },
};

function orderings(events) {
  if (events.length === 0) return [[]];
  return events.flatMap((first) =>
    orderings(events.filter((other) => other !== first)).map((rest) => [first, ...rest]),
  );
}
const ORDERINGS = orderings(Object.keys(OUTCOMES));

async function expectOneResult({ brood, clock }, child, outcome) {
  expect(await brood.inbox("user", { wait: true })).toMatchObject([{ ...outcome, child: child.id, run: 1 }]);
  expect(clock.pending).toEqual([]);
  expect((await transcript(child)).filter(({ kind }) => kind === "outcome")).toHaveLength(1);

  expect(await (await child.send("next")).wait()).toMatchObject({ state: "completed", run: 2, text: "fresh" });
  expect(await brood.inbox()).toEqual([]);
}

describe("law 3: a held prompt is settled by the first of", () => {
  test.each(ORDERINGS)("%s, %s, %s, %s, from a real process", async (...order) => {
    const folder = scratch();
    const log = join(folder, "log");
    const acts = { diagnostic: { providerError: LIMIT }, response: { reply: "end_turn" }, exit: { exit: 1 } };
    const steps = order.flatMap((event) => (acts[event] ? [{ until: join(folder, event) }, acts[event]] : []));
    const agent = scriptedAgent({
      dialect: "opencode",
      log,
      ignoreCancel: true,
      turns: [{ when: "next", steps: [{ say: "fresh" }] }, { steps: [{ say: "holding" }, ...steps] }],
    });
    const here = await world({ agents: { agent } });
    const child = await here.brood.spawn({ agent: "agent", prompt: "go", background: order[1] < order[2] });
    for await (const { kind } of child.messages()) if (kind === "text") break;
    const [{ pid }] = readLog(log).starts;

    const cancels = [];
    for (const event of order) {
      if (event === "cancel") cancels.push(child.cancel());
      else writeFileSync(join(folder, event), "");
      // The first event has been heard when the agent is told to cancel, or the run has ended.
      const heard = async () =>
        readLog(log).sent("session/cancel").length > 0 || (await here.brood.list()).length === 0;
      await expect.poll(heard).toBe(true);
    }
    await Promise.all(cancels);

    expect(isRunning(pid)).toBe(false);
    expect(readLog(log).sent("session/cancel")).toHaveLength(["diagnostic", "cancel"].includes(order[0]) ? 1 : 0);
    await expectOneResult(here, child, OUTCOMES[order[0]]);
  });

  test.each(ORDERINGS)("%s, %s, %s, %s, in one tick", async (...order) => {
    const here = await world({ agents: { agent: { command: ["unused"], dialect: "opencode" } } });
    const held = heldAgent(here.clock);
    const child = await here.brood.spawn({ agent: "agent", prompt: "go", background: true });
    const agent = await held;
    const cancels = [];
    for (const event of order) await (event === "cancel" ? void cancels.push(child.cancel()) : agent[event]());
    await Promise.all(cancels);
    await settle();

    // A line has claimed nothing while its details are looked up. Nothing that the agent does can get past it then,
    // but a person's cancel can.
    const winner = order[0] === "diagnostic" && order[1] === "cancel" ? "cancel" : order[0];
    await expectOneResult(here, child, OUTCOMES[winner]);
  });
});

/** Resolves, once it holds a prompt, with what that agent can do. Any later prompt is answered "fresh". */
function heldAgent(clock) {
  onTestFinished(() => {
    streams = undefined;
  });
  return new Promise((holding) => {
    streams = () => {
      const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
      let exit;
      const exited = new Promise((resolve) => (exit = () => resolve({ code: 1, signal: null })));
      const write = (message) =>
        stdout.emit("data", Buffer.from(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`));
      stdin.on("data", (line) => {
        const { id, method, params } = JSON.parse(line);
        if (method === "initialize") write({ id, result: { protocolVersion: 1 } });
        if (method === "session/new") write({ id, result: { sessionId: "ses_1" } });
        if (method !== "session/prompt") return;
        const next = params.prompt.at(-1).text === "next";
        const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: next ? "fresh" : "…" } };
        write({ method: "session/update", params: { sessionId: "ses_1", update } });
        const response = () => write({ id, result: { stopReason: "end_turn" } });
        const at = new Date(clock.now()).toISOString();
        const record = `timestamp=${at} level=ERROR message="stream error" session.id=ses_1 error.error="${LIMIT}"\n`;
        if (next) response();
        else holding({ response, exit, diagnostic: () => stderr.emit("data", Buffer.from(record)) });
      });
      return { stdin, stdout, stderr, exited, end: async () => exit(), watchBranches: () => () => [] };
    };
  });
}
