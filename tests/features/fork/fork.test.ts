import { join } from "node:path";
import { expect, test } from "vitest";
import { scriptedAgent } from "../../../src/testing/index.js";
import { readLog, scratch, transcript, world } from "../../support/world.js";

const FORKS = { sessionCapabilities: { resume: {}, fork: {} } };

/** A source that is told a secret, and forks itself in the middle of a tool call. */
async function forking(capabilities, args = {}) {
  const log = join(scratch(), "log");
  const fork = {
    call: "spawn_agent",
    args: { prompt: "the new task", fork_context: true, name: "twin", ...args },
    say: true,
  };
  const turns = [{ when: "the new task$", steps: [{ say: "forked" }] }, { steps: [{ say: "Noted." }, fork] }];
  const agent = scriptedAgent({ log, turns, capabilities });
  const here = await world({ agents: { agent, other: agent } });
  const source = await here.brood.spawn({ agent: "agent", prompt: "the secret is teal" });
  expect((await source.wait()).text).toContain("forked");
  return { ...here, source, twin: await here.brood.get("twin"), log: readLog(log) };
}

test.each([
  ["has no session/fork", {}, {}],
  ["is another vendor's", FORKS, { subagent_type: "other" }],
])(
  "where the agent %s, the history is background, the open call is closed off, and the task is last",
  async (_, can, args) => {
    const { log } = await forking(can, args);
    expect(log.sent("session/fork")).toEqual([]);
    expect(log.prompts[1]).toMatch(
      /as background.*the secret is teal.*Noted\..*\(cut off, result unknown\): brood_spawn_agent.*You are a fork.*the new task$/s,
    );
  },
);

test("the agent's own session is forked where it can be, and the source is untouched", async () => {
  const { log, source, twin } = await forking(FORKS);
  const [own, forked] = log.sent("session/prompt").map(({ sessionId }) => sessionId);
  expect(log.sent("session/fork")).toMatchObject([{ sessionId: own }]);
  expect(forked).not.toBe(own);
  expect(log.prompts[1]).toMatch(/You are a fork.*the new task$/s);
  expect(log.prompts[1]).not.toContain("teal");

  const [before, after] = [await transcript(source), await transcript(twin)];
  expect(before.find(({ id }) => id === after[0].parentId).kind).toBe("tool");
  expect(before.filter(({ kind }) => kind === "prompt")).toHaveLength(1);
});

test("in another directory the transcript is used instead", async () => {
  const log = join(scratch(), "log");
  const { brood } = await world({
    agents: { agent: scriptedAgent({ log, capabilities: FORKS, turns: [{ steps: [{ echo: true }] }] }) },
  });
  const source = await brood.spawn({ agent: "agent", prompt: "the secret is teal" });
  await source.wait();
  expect(await (await brood.spawn({ fork: source.id, prompt: "x", cwd: scratch() })).wait()).toMatchObject({
    agent: "agent",
    text: expect.stringContaining("teal"),
  });
  expect(readLog(log).sent("session/fork")).toEqual([]);
});

test("a function's fork has its source's history as it was then, and cannot fork", async () => {
  const { brood, start } = await world();
  const [source, sourceTurn] = await start({ prompt: "before" });
  const [twin, turn] = await start({ fork: source.id, prompt: "own" });
  sourceTurn.end("after");
  await source.wait();
  expect(turn.history().map(({ text }) => text)).toEqual(["before", "own"]);
  await expect(brood.spawn({ fork: twin.id, prompt: "x" })).rejects.toThrow("a fork cannot fork");
  await expect(turn.tools().spawn_agent.execute({ prompt: "x", fork_context: true })).rejects.toThrow("cannot fork");
});
