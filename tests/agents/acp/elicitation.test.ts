import { expect, test } from "vitest";
import { scriptedAgent } from "../../../src/testing/index.js";
import { transcript, world } from "../../support/world.js";

const HOUR = 3_600_000;

async function asking(form, options = {}) {
  const turns = [{ when: "to answer your question", steps: [{ echo: true }] }, { steps: [form] }];
  const here = await world({ agents: { agent: scriptedAgent({ turns }) } });
  const child = await here.brood.spawn({ agent: "agent", prompt: "Go", permissionTimeout: "never", ...options });
  const next = async () => {
    await expect.poll(() => here.brood.requests()).toHaveLength(1);
    return (await here.brood.requests())[0];
  };
  return { ...here, child, next };
}

test("a form is asked field by field until each answer fits, and the wait is no stall", async () => {
  const fields = {
    port: { type: "integer", title: "Port", minimum: 1 },
    region: { type: "string", oneOf: [{ const: "eu", title: "Europe", description: "Near" }] },
    tls: { type: "boolean" },
    logs: { type: "array", items: { type: "string", enum: ["file", "stderr", "syslog"] } },
    note: { type: "string" },
  };
  const { brood, clock, child, next } = await asking({ elicit: "Set it up", fields });
  await next();
  clock.advance(HOUR);

  const asked = [];
  for (const text of ["0", "80", "Mars", "europe", "No", "file, syslog"]) {
    asked.push(await next());
    await brood.answer(asked.at(-1).id, text);
  }
  await brood.answer((await next()).id, "none");

  expect(asked.slice(0, 3)).toMatchObject([
    { kind: "question", asks: "Set it up\nPort" },
    { asks: "That answer does not fit. Give a whole number from 1.\nSet it up\nPort" },
    { asks: "Set it up\nregion\n- Europe: Near", options: ["Europe"] },
  ]);
  expect(JSON.parse((await child.wait()).text)).toEqual({
    action: "accept",
    content: { port: 80, region: "eu", tls: false, logs: ["file", "syslog"], note: "none" },
  });
});

test("a form that nobody answers is declined at its first field, and the next turn tells the model", async () => {
  const fields = { name: { type: "string" }, town: { type: "string" } };
  const { child } = await asking({ elicit: "Who?", fields }, { permissionTimeout: 0 });
  expect(await child.wait()).toMatchObject({
    state: "completed",
    text: expect.stringContaining("say in your result what you assumed"),
    warnings: [expect.stringContaining("got no answer")],
  });
  expect(await transcript(child)).toContainEqual(expect.objectContaining({ text: '{"action":"decline"}' }));
});

test("a form with no fields asks for a yes or a no, and a cancel withdraws it", async () => {
  const { brood, child, next } = await asking({ elicit: "Go on?" });
  expect(await next()).toMatchObject({ asks: "Go on?", options: ["yes", "no"] });
  await child.cancel();
  expect(await brood.requests()).toEqual([]);
});
