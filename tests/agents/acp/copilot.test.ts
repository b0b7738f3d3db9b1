import { expect, test } from "vitest";
import { type Step, scriptedAgent } from "../../../src/testing/index.js";
import { scratch, world } from "../../support/world.js";

async function reportOf(...steps: Step[]) {
  const agent = { ...scriptedAgent({ turns: [{ steps }] }), dialect: "copilot" };
  const { brood } = await world({ agents: { agent } });
  return (await brood.spawn({ agent: "agent", prompt: "go", cwd: scratch() })).wait();
}

test("Copilot's error fails the run though its event was dropped", async () => {
  expect(await reportOf({ say: "Error: 429 Too many requests" })).toMatchObject({ error: { kind: "rate_limit" } });
});

test("the same words are an answer when an event gives them to the model", async () => {
  const content = "Error: 429 Too many requests";
  const event = { notify: "github.com/copilot/sessionEvent", params: { type: "assistant.message", data: { content } } };
  expect(await reportOf({ say: content }, event)).toMatchObject({ state: "completed", text: content });
});
