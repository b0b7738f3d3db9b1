import { describe, expect, test } from "vitest";
import { defineAgent } from "../../../src/index.js";
import { settle, transcript, world } from "../../support/world.js";

const echo = defineAgent(async (turn) => `echo: ${turn.text}`);
const call = (turn, name, args, options) => turn.tools()[name].execute(args, options);
const idIn = (text) => ({ id: /[\da-f]{8}/.exec(text)[0] });

test("the descriptions tell a model which agents exist and not to poll, and the schemas are plain JSON", async () => {
  const { brood } = await world({ agents: { echo } });
  const tools = brood.tools({ inbox: "me" });
  expect(Object.keys(tools)).toEqual(
    expect.arrayContaining([
      "spawn_agent",
      "wait_agents",
      "send_message",
      "list_agents",
      "read_transcript",
      "cancel_agent",
    ]),
  );
  for (const words of ["- echo", "- opencode", "do not poll", "knows only the prompt"]) {
    expect(tools.spawn_agent.description).toContain(words);
  }
  expect(JSON.parse(JSON.stringify(tools.cancel_agent.inputSchema))).toEqual({
    type: "object",
    properties: { id: { type: "string", description: expect.any(String) } },
    required: ["id"],
    additionalProperties: false,
  });
});

describe("spawn_agent", () => {
  test("gives the report as its result, and it does not come again", async () => {
    const { start } = await world({ agents: { echo } });
    const [lead, turn] = await start();
    const args = { prompt: "hi", subagent_type: "echo", model: null, name: "" };
    expect(await call(turn, "spawn_agent", args)).toMatch(
      /^<brood-report .*state="completed">\necho: hi\n<\/brood-report>$/,
    );
    turn.end("only turn");
    expect((await lead.wait()).text).toBe("only turn");
  });

  test("returns the id of a child that outlasts the call's limit; its report comes later, once", async () => {
    const { brood, start, turnOf } = await world({ promoteAfter: "10ms" });
    const [lead, turn] = await start({ model: "mine" });
    const child = idIn(await call(turn, "spawn_agent", { prompt: "slow" }));
    expect(await brood.list({ all: true })).toMatchObject([
      {},
      { ...child, state: "background", agent: "puppet", model: "mine" },
    ]);
    turn.end();
    (await turnOf(child)).end("at last");
    const next = await turnOf(lead);
    expect(next.reports).toMatchObject([{ child: child.id, text: "at last" }]);
    next.end();
    expect((await lead.wait()).state).toBe("completed");
  });

  test("promotes its child when the call is aborted, and the report goes to the inbox", async () => {
    const { brood, turnOf } = await world();
    const abandoned = new AbortController();
    const calling = brood.tools({ inbox: "me" }).spawn_agent.execute({ prompt: "x" }, { signal: abandoned.signal });
    await settle();
    abandoned.abort(new Error("Esc"));
    await expect(calling).rejects.toThrow("Esc");
    const [child] = await brood.list();
    expect(child.state).toBe("background");
    (await turnOf(child)).end("kept");
    expect(await brood.inbox("me", { wait: true })).toMatchObject([{ text: "kept" }]);
  });

  test.each([
    [{}, /prompt/],
    [{ prompt: 3 }, /prompt/],
    [{ prompt: "x", background: true }, /background/],
    [{ prompt: "x", run_in_background: "yes" }, /run_in_background/],
    [{ prompt: "x", subagent_type: "nobody" }, /nobody.*puppet/],
  ])("refuses %j and starts nothing", async (args, message) => {
    const { brood } = await world();
    await expect(brood.tools().spawn_agent.execute(args)).rejects.toThrow(message);
    expect(await brood.list({ all: true })).toEqual([]);
  });
});

describe("wait_agents", () => {
  test.each([[true], [false]])(
    "shows a report that is also queued for the next turn once (by id: %s)",
    async (byId) => {
      const { start } = await world();
      const [lead, turn] = await start();
      const [child, childTurn] = await start({ background: true }, turn);
      childTurn.end("queued");
      await settle();
      expect(await call(turn, "wait_agents", byId ? { ids: [child.id] } : {})).toContain("queued");
      expect(await call(turn, "wait_agents", {})).toContain("nothing is unread");
      turn.end("only turn");
      expect((await lead.wait()).text).toBe("only turn");
    },
  );

  test("with `any` gives the first and leaves the rest; a timeout names who is still working", async () => {
    const { start, turnOf } = await world();
    const [lead, turn] = await start();
    const [slow, slowTurn] = await start({ background: true }, turn);
    const [, quickTurn] = await start({ background: true }, turn);
    const waiting = call(turn, "wait_agents", { any: true });
    await settle();
    expect((await lead.show()).waiting).toEqual({ on: "children" });
    quickTurn.end("quick");
    expect(await waiting).toMatch(new RegExp(`quick.*Still working: ${slow.id}`, "s"));
    expect(await call(turn, "wait_agents", { timeout_seconds: 0 })).toMatch(/^Still working/);
    expect(await lead.show()).not.toHaveProperty("waiting");
    turn.end();
    slowTurn.end("slow");
    expect((await turnOf(lead)).reports).toMatchObject([{ text: "slow" }]);
  });

  test("with `any`, goes on to wait for the others when one has been read before", async () => {
    const { start } = await world();
    const [, turn] = await start();
    const [[one, oneTurn], [two, twoTurn]] = [
      await start({ background: true }, turn),
      await start({ background: true }, turn),
    ];
    const wait = () => call(turn, "wait_agents", { ids: [one.id, two.id], any: true });
    oneTurn.end("first");
    expect(await wait()).not.toContain("repeated");
    const again = wait();
    await settle();
    twoTurn.end("second");
    expect(await again).toMatch(/repeated=.*first.*second/s);
  });

  test("refuses a wait for oneself, an ancestor, or in a circle", async () => {
    const { start } = await world();
    const [lead, turn] = await start();
    const [one, oneTurn] = await start({ background: true }, turn);
    const [two, twoTurn] = await start({ background: true }, turn);
    const waiting = call(oneTurn, "wait_agents", { ids: [two.id] });
    await settle();
    for (const { id } of [two, lead, one])
      await expect(call(twoTurn, "wait_agents", { ids: [id] })).rejects.toThrow("cannot wait");
    twoTurn.end("free");
    expect(await waiting).toContain("free");
  });
});

test("a child reaches only its own tree, and cancels only its descendants", async () => {
  const { start } = await world();
  const [stranger] = await start();
  const [lead, turn] = await start();
  const [, childTurn] = await start({ background: true }, turn);
  const [sibling] = await start({ background: true }, turn);
  await expect(call(childTurn, "read_transcript", { id: stranger.id })).rejects.toThrow("own tree");
  await expect(call(childTurn, "send_message", { to: stranger.id, message: "x" })).rejects.toThrow("own tree");
  for (const { id } of [lead, sibling])
    await expect(call(childTurn, "cancel_agent", { id })).rejects.toThrow("descendants");
  const listed = await call(childTurn, "list_agents", {});
  expect([listed.includes(sibling.id), listed.includes(stranger.id)]).toEqual([true, false]);
});

test("a caller's model acts only on its own trees, and its names are its own", async () => {
  const { brood } = await world();
  const [mine, theirs] = [brood.tools({ inbox: "me" }), brood.tools({ inbox: "them" })];
  const job = { prompt: "x", name: "job", run_in_background: true };
  const { id } = idIn(await theirs.spawn_agent.execute(job));
  await expect(mine.cancel_agent.execute({ id })).rejects.toThrow("someone else");
  await expect(mine.send_message.execute({ to: "job", message: "x" })).rejects.toThrow("someone else");
  await mine.spawn_agent.execute(job);
  await mine.cancel_agent.execute({ id: "job" });
  expect(await brood.list()).toMatchObject([{ id }]);
});

test("a parent that cancels its child is not told of that again", async () => {
  const { start } = await world();
  const [lead, turn] = await start();
  const [child] = await start({ background: true }, turn);
  expect(await call(turn, "cancel_agent", { id: child.id })).toContain('state="cancelled"');
  turn.end("only turn");
  expect((await lead.wait()).text).toBe("only turn");
});

test("a message goes up framed, down as a follow-up, and from a root to its caller", async () => {
  const { brood, start, turnOf } = await world();
  const [lead, turn] = await start();
  const [child, childTurn] = await start({ background: true, name: "kid" }, turn);
  await call(childTurn, "send_message", { to: "parent", message: "which file?" });
  await call(turn, "send_message", { to: "kid", message: "a.ts" });
  await call(turn, "send_message", { to: "parent", message: "going well" });
  turn.end();
  childTurn.end();
  expect((await turnOf(lead)).text).toMatch(new RegExp(`^<brood-message .*from="${child.id}">\nwhich file\\?`));
  expect((await turnOf(child)).text).toMatch(/^a\.ts/);
  expect(await brood.inbox()).toEqual([{ type: "message", id: expect.any(String), from: lead.id, text: "going well" }]);
});

test("read_transcript pages through all of a report that was cut", async () => {
  const { start } = await world();
  const [, turn] = await start();
  const [child, childTurn] = await start({}, turn);
  childTurn.end(`${"x".repeat(20_000)}THE END`);
  await child.wait();
  expect(await call(turn, "read_transcript", { id: child.id })).toContain("Go on with offset 16000");
  expect(await call(turn, "read_transcript", { id: child.id, offset: 16_000 })).toMatch(/THE END.*\[The end\.\]/s);
});

describe("limits", () => {
  test.each([1, 2, 8])("hold when every child spawns three more, with concurrency %i", async (concurrency) => {
    const refusals = new Set();
    const breeder = defineAgent(async (turn) => {
      for (let n = 0; n < 3 && turn.reports.length === 0; n++) {
        await call(turn, "spawn_agent", { prompt: "breed", run_in_background: n > 0 }).catch(({ message }) =>
          refusals.add(message),
        );
      }
    });
    const { brood } = await world({ agents: { breeder }, limits: { concurrency, depth: 3, children: 20 } });
    expect((await (await brood.spawn({ agent: "breeder", prompt: "breed" })).wait()).state).toBe("completed");
    expect(await brood.list({ all: true })).toHaveLength(21);
    expect([...refusals].sort()).toEqual([
      expect.stringMatching(/3 levels.*Do the work yourself/),
      expect.stringMatching(/20 children.*Do the work yourself/),
    ]);
  });

  test("end two agents that would message each other for ever, until a caller prompts again", async () => {
    const chatter = defineAgent(async (turn) => {
      if (/^stop$/m.test(turn.text)) return "stopped";
      return call(turn, "send_message", { to: turn.messages[0]?.from ?? turn.text, message: "and you?" });
    });
    const { brood, start } = await world({ agents: { chatter }, limits: { turns: 5 } });
    const [, turn] = await start();
    const one = await turn.spawn({ agent: "chatter", prompt: "stop", name: "one", background: true });
    await turn.spawn({ agent: "chatter", prompt: "one", background: true });
    await expect.poll(async () => (await brood.list()).length).toBe(1);
    expect((await transcript(one)).at(-1).data.error.kind).toBe("budget");
    expect((await (await (await brood.get("one")).send("stop")).wait()).text).toBe("stopped");
  });
});

test("a correction cuts the turn short within the same run, with no report and its children spared", async () => {
  const { brood, start, turnOf } = await world();
  const [lead, turn] = await start();
  const [child, childTurn] = await start({}, turn);
  await lead.send("no, the other file", { now: true });
  const next = await turnOf(lead);
  expect(next.text).toMatch(/^no, the other file/);
  expect([turn.signal.aborted, childTurn.signal.aborted]).toEqual([true, false]);
  expect([await lead.show(), await child.show()]).toMatchObject([
    { run: 1, state: "foreground" },
    { state: "background" },
  ]);
  expect(await brood.inbox()).toEqual([]);
});
