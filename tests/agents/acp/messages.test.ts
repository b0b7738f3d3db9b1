import picocolors from "picocolors";
import { expect, test } from "vitest";
import { passages } from "../../../src/agents/digest/passages.js";
import { MarkdownView } from "../../../src/surfaces/cli/view/markdown.js";
import { TranscriptView } from "../../../src/surfaces/cli/view/transcript.js";
import { TranscriptUpdates } from "../../../src/surfaces/editor/transcript-updates.js";
import { scriptedAgent } from "../../../src/testing/index.js";
import { excerptOf } from "../../../web/transcript/excerpt.js";
import { transcript, world } from "../../support/world.js";

const think = (text: string, messageId: string) => ({
  update: { sessionUpdate: "agent_thought_chunk", content: { type: "text", text }, messageId },
});

test("messages with different ids are apart wherever a transcript is shown, and the pieces of one are not", async () => {
  const steps = [
    think("Hm.", "x"),
    think("Ah.", "y"),
    { say: "Fir", messageId: "a" },
    { plan: [] },
    { say: "st.", messageId: "a" },
    { say: "Second.", messageId: "b" },
  ];
  const { brood } = await world({ agents: { agent: scriptedAgent({ turns: [{ steps }] }) } });
  const child = await brood.spawn({ agent: "agent", prompt: "Talk" });
  await child.wait();
  const messages = (await transcript(child)).filter(({ kind }) => kind === "text" || kind === "thought");
  const shownBy = (view) => messages.map((message) => view.add(message)).join("") + view.end();
  const editor = new TranscriptUpdates();

  const plain = { colors: picocolors.createColors(false), columns: 80 };
  expect(shownBy(new TranscriptView(plain))).toBe("Hm.\n\nAh.\n\nFirst.\n\nSecond.\n");
  expect(shownBy(new MarkdownView({ id: child.id, agent: "agent" }, 0))).toContain(
    "> First.\n\n**Agent**\n\n> Second.",
  );
  expect(passages(messages).map(({ text }) => text)).toEqual(["Agent: First.", "Agent: Second."]);
  const { entries } = excerptOf(messages, messages.length, true);
  expect(entries.map(({ text }) => text)).toEqual(["Hm.\n\nAh.", "First.", "Second."]);
  const chunks = messages.flatMap((message) => editor.add(message)).map(({ content }) => content.text);
  expect(chunks.slice(-3)).toEqual(["Fir", "st.", "\n\nSecond."]);
});
