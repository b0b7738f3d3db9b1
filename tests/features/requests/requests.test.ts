import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scriptedAgent } from "../../../src/testing/index.js";
import { runProgram } from "../../support/program.js";
import { readLog, scratch, settle, world } from "../../support/world.js";

const HOUR = 3_600_000;

async function nextRequest(brood) {
  await expect.poll(() => brood.requests()).toHaveLength(1);
  return (await brood.requests())[0];
}

describe("a question", () => {
  const ask = (turn) => turn.tools().ask_user.execute({ question: "Which port?", options: ["80", "8080"] });

  test("of a child at the deepest level is answered as the tool's result", async () => {
    const { brood, start } = await world({ limits: { depth: 1 } });
    const [, lead] = await start();
    const [child, turn] = await start({}, lead);
    const asking = ask(turn);
    const request = await nextRequest(brood);
    expect(request).toMatchObject({ child: child.id, kind: "question", asks: "Which port?", options: ["80", "8080"] });
    expect((await child.show()).waiting).toMatchObject({ on: "answer", request: request.id });
    await expect(brood.approve(request.id)).rejects.toThrow("brood answer");
    await brood.answer(request.id, "443");
    expect(await asking).toMatch(/\n\n443$/);
    turn.end();
    expect(await child.wait()).toMatchObject({ state: "completed" });
  });

  test("holds no slot, stops the timeout and outlasts the tool call: the next turn carries the answer", async () => {
    const { brood, clock, start, turnOf } = await world({ limits: { concurrency: 1 }, promoteAfter: "1ms" });
    const [child, turn] = await start({ timeout: "1m", permissionTimeout: "never" });
    expect(await ask(turn)).toContain("later turn");
    turn.end();
    const [, other] = await start();
    other.end();
    clock.advance(1000 * HOUR);
    const request = await nextRequest(brood);
    expect(request.until).toBeUndefined();
    await brood.answer(request.id, "443");
    expect((await turnOf(child)).text).toContain('your question "Which port?":\n\n443');
    clock.advance(60_000);
    expect(await child.wait()).toMatchObject({ error: { kind: "timeout" } });
  });

  test("that nobody answers leaves the child to its judgement, with a warning", async () => {
    const { brood, clock, start } = await world();
    const [child, turn] = await start();
    const asking = ask(turn);
    await nextRequest(brood);
    clock.advance(HOUR);
    expect(await asking).toContain("say in your result what you assumed");
    turn.end();
    expect((await child.wait()).warnings).toEqual(['Its question got no answer: "Which port?"']);
  });

  test("whose turn fails after the answer was taken has it again in the next", async () => {
    const { brood, start, turnOf } = await world();
    const [child, turn] = await start({ fallback: ["puppet:other"] });
    const asking = ask(turn);
    await brood.answer((await nextRequest(brood)).id, "443");
    await asking;
    turn.fail("Usage limit reached");
    expect((await turnOf(child)).text).toContain("443");
  });

  test("is closed by a cancel", async () => {
    const { brood, start } = await world();
    const [child, turn] = await start();
    const asking = ask(turn);
    const { id } = await nextRequest(brood);
    await child.cancel();
    await asking;
    await expect(brood.answer(id, "443")).rejects.toThrow("No request");
  });

  test("that is open between turns outlives the supervisor", async () => {
    const home = scratch();
    const program = `
      const puppet = defineAgent(async (turn) => turn.tools().ask_user.execute({ question: "Which port?" }));
      const brood = await openSupervisor({ home: ${JSON.stringify(home)}, agents: { puppet }, promoteAfter: "1ms" });
      const child = await brood.spawn({ agent: "puppet", prompt: "x", permissionTimeout: "never" });
      for await (const { kind } of child.messages()) if (kind === "text") break;
      await new Promise(setImmediate).then(() => child.show());
      process.kill(process.pid, "SIGKILL");`;
    expect(await runProgram(program)).toMatchObject({ signal: "SIGKILL", stderr: "" });
    const { brood, turnOf } = await world({ home });
    const { id, child } = await nextRequest(brood);
    await brood.answer(id, "443");
    expect((await turnOf({ id: child })).text).toContain("443");
  });
});

describe("a permission request", () => {
  const edit = (path) => [
    { update: { sessionUpdate: "tool_call", toolCallId: "1", title: "Edit", status: "pending" } },
    { ask: path, kind: "edit" },
  ];

  test("that is denied with a reason gives the agent a turn that says why", async () => {
    const log = join(scratch(), "log");
    const turns = [{ when: "says why", steps: [{ say: "Another way." }] }, { steps: edit("a.ts") }];
    const { brood } = await world({ agents: { agent: scriptedAgent({ log, turns }) } });
    const child = await brood.spawn({ agent: "agent", prompt: "x" });
    await brood.deny((await nextRequest(brood)).id, { reason: "It is generated." });
    expect(await child.wait()).toMatchObject({ state: "completed", text: "Another way." });
    expect(readLog(log).prompts[1]).toContain("(edit: a.ts), and says why:\n\nIt is generated.");
    expect(readLog(log).starts).toHaveLength(1);
  });

  test.each([
    ["fetch", "url"],
    ["execute", "workdir"],
  ])('"always" on a %s holds only for the same %s', async (kind, key) => {
    const steps = ["/one", "/one", "/two"].map((place) => ({ ask: "Same title", kind, input: { [key]: place } }));
    const { brood } = await world({ agents: { agent: scriptedAgent({ turns: [{ steps }] }) } });
    await brood.spawn({ agent: "agent", prompt: "x" });
    const first = await nextRequest(brood);
    expect(first.always).toBe(`${kind}: exactly Same title, at /one`);
    await brood.approve(first.id, { always: true });
    expect((await nextRequest(brood)).input).toEqual({ [key]: "/two" });
  });

  test('"always" covers only the child\'s directory, is listed, and can be revoked', async () => {
    const cwd = join(scratch(), "project");
    mkdirSync(cwd);
    const steps = [
      ...["a.ts", "src/b.ts", "../outside", "../outside", "../other", "c.ts"].flatMap(edit),
      { say: "Done." },
    ];
    const { brood } = await world({ agents: { agent: scriptedAgent({ turns: [{ steps }] }) } });
    const child = await brood.spawn({ agent: "agent", prompt: "x", cwd });
    const granted = [`edit: any file in ${cwd}`, "edit: exactly ../outside"];
    for (const always of granted) {
      const request = await nextRequest(brood);
      expect(request).toMatchObject({ always, cwd });
      await brood.approve(request.id, { always: true });
    }
    const other = await nextRequest(brood);
    expect(other.asks).toBe("edit: ../other");
    expect((await child.show()).granted).toEqual(granted);
    expect(await brood.revoke(child.id)).toEqual(granted);
    await brood.approve(other.id);
    expect((await nextRequest(brood)).asks).toBe("edit: c.ts");
    await settle();
    expect((await child.show()).granted).toBeUndefined();
  });
});
