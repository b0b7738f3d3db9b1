import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scriptedAgent } from "../../../src/testing/index.js";
import { readLog, scratch, transcript, world } from "../../support/world.js";

const body = (code, message) => JSON.stringify({ error: { code, message, status: "ERROR" } });
const retry = (error, seconds = 5) => ({ think: `[Retry 1/10] ${error}. Retrying in ${seconds}s...` });

/** A child of an agent that is spoken to as Gemini, and whose user's home is `home`. */
async function start(agent, home = scratch()) {
  const here = await world({ agents: { agent: { ...agent, dialect: "gemini", env: { ...agent.env, HOME: home } } } });
  return { ...here, child: await here.brood.spawn({ agent: "agent", prompt: "go", cwd: home }) };
}

const play = (steps, more = {}) => start(scriptedAgent({ turns: [{ steps }], ...more }));

/** An agent with what the scripted one lacks. `handle` is the body of a function of `method`, `answer` and `say`. */
function handwritten(handle) {
  const program = `const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
    const say = (text) => send({ method: "session/update", params: { sessionId: "s",
      update: { sessionUpdate: "agent_message_chunk", content: { type: "text", text } } } });
    const state = {};
    require("readline").createInterface(process.stdin).on("line", (line) => {
      const { id, method, params } = JSON.parse(line);
      const answer = (result) => send({ id, result });
      if (method === "initialize") return answer({ protocolVersion: 1, agentCapabilities: { loadSession: true } });
      ${handle}
      send({ id, error: { code: -32601, message: "Method not found" } });
    })`;
  return { command: [process.execPath, "-e", program, "--"] };
}

test("a Gemini that offers no modes works, in one process, and its policy goes with the run", async () => {
  const log = join(scratch(), "log");
  const { child } = await play([{ say: "Done." }], { log });
  expect(await child.wait()).toMatchObject({ state: "completed", text: "Done." });
  const [{ argv, env }] = readLog(log).starts;
  expect(env.GEMINI_CLI_NO_RELAUNCH).toBe("true");
  expect(argv.at(-2)).toBe("--policy");
  expect(existsSync(argv.at(-1))).toBe(false);
});

test.each([
  [400, body(400, "API key not valid."), "auth", "API key not valid."],
  [403, body(403, body(403, "No entry.")), "auth", "No entry."],
  [429, "Slow down.", "rate_limit", "Slow down."],
  [
    429,
    "You have exhausted your daily quota on this model.",
    "quota",
    "You have exhausted your daily quota on this model.",
  ],
  [500, body(500, "Oops."), "overloaded", "Oops."],
  [500, "models/x is not found", "model", "models/x is not found"],
])("the error %i %s fails as %s", async (code, message, kind, said) => {
  const { child } = await play([{ error: { code, message } }]);
  expect(await child.wait()).toMatchObject({ state: "failed", error: { kind, provider: { message: said } } });
});

test("a retry shows as waiting on the provider, and fails the run once the patience has passed", async () => {
  const { child, clock } = await play([retry(body(503, "Busy.")), { hold: true }]);
  await expect.poll(async () => (await transcript(child)).map(({ kind }) => kind)).toEqual(["prompt", "notice"]);
  expect((await child.show()).waiting).toMatchObject({ on: "provider" });
  clock.advance(90_000);
  expect(await child.wait()).toMatchObject({ error: { kind: "overloaded", provider: { source: "gemini_retry" } } });
});

test.each([
  ["SAFETY_BLOCKED", "refusal"],
  ["NO_RESPONSE_TEXT", "empty"],
  ["QUOTA_EXCEEDED", "rate_limit"],
])("end_turn after a retry for %s fails as %s", async (code, kind) => {
  const content = { type: "text", text: "_[Stream interrupted. Retrying response...]_" };
  const { child } = await play([
    retry(code),
    { update: { sessionUpdate: "agent_thought_chunk", content, _meta: { retry: true } } },
  ]);
  expect(await child.wait()).toMatchObject({ state: "failed", error: { kind } });
});

test("text that a retry repeats is reported once, and an answer that quotes a retry is no failure", async () => {
  const quote = retry("SERVER_ERROR").think;
  const { child } = await play([{ say: "[Ret" }, retry("FETCH_FAILED"), { say: quote }]);
  expect(await child.wait()).toMatchObject({ state: "completed", text: quote });
});

test("a Gemini that will not leave a mode in which it does not ask gets no prompt", async () => {
  const { child } = await start(
    handwritten(`if (method === "session/new") return answer({ sessionId: "s", modes: { currentModeId: "yolo" } });`),
  );
  expect(await child.wait()).toMatchObject({ error: { kind: "launch", message: expect.stringContaining("yolo") } });
});

test("a policy that cannot be read is not passed over", async () => {
  const home = scratch();
  mkdirSync(join(home, ".gemini"));
  writeFileSync(join(home, ".gemini/settings.json"), '{ "policyPaths": ["~/own.toml"] } // mine');
  writeFileSync(join(home, "own.toml"), "[[rule");
  const { child } = await start(scriptedAgent({ turns: [] }), home);
  expect(await child.wait()).toMatchObject({ error: { kind: "launch", message: expect.stringContaining("own.toml") } });
});

test("a replay after the answer to session/load is discarded, and cached tokens count once", async () => {
  const { child } = await start(
    handwritten(`
      if (method === "session/new") return answer({ sessionId: "s" });
      if (method === "session/load") return (state.replay = ["old ", "older "]), answer({});
      if (state.replay?.length) say(state.replay.pop());
      const usage = { inputTokens: 100, cachedReadTokens: 60, outputTokens: 10, thoughtTokens: 5 };
      if (method === "session/prompt") return say("New."), answer({ stopReason: "end_turn", usage });`),
  );
  await child.wait();
  await child.send("again");
  expect(await child.wait()).toMatchObject({ run: 2, text: "New.", usage: { inputTokens: 100, outputTokens: 15 } });
});
