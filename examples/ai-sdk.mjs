// A harness with a model loop of its own, on the Vercel AI SDK, whose model delegates through broodkit.
//
//   node examples/ai-sdk.mjs                    a mock model: no key, no network
//   node examples/ai-sdk.mjs PROVIDER/MODEL     a real one through the AI Gateway; set AI_GATEWAY_API_KEY
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { defineAgent, openSupervisor } from "broodkit";

const model = process.argv[2] ?? mockModel();
const home = mkdtempSync(join(tmpdir(), "brood-example-"));
const brood = await openSupervisor({
  home,
  defaultAgent: "counter",
  agents: { counter: defineAgent(async ({ text }) => `"${text}" has ${text.split(" ").length} words.`) },
});

try {
  const tools = brood.tools({ inbox: "lead" });
  const messages = [];
  let news = 'Have the agent "counter" count the words of "to be or not to be", in the background.';
  while (news) {
    messages.push({ role: "user", content: news });
    const { text, response } = await generateText({ model, tools, messages, stopWhen: stepCountIs(10) });
    messages.push(...response.messages);
    console.log(`lead: ${text}`);

    // What has arrived is the next turn. With nothing unread and no child at work, the job is done.
    const working = await brood.list();
    const arrived = await brood.inbox("lead", { wait: working.length > 0 });
    news = arrived.map((delivery) => JSON.stringify(delivery)).join("\n");
  }
} finally {
  await brood.close();
  rmSync(home, { recursive: true });
}

/** Starts a child, ends its turn, and repeats the report that wakes it. */
function mockModel() {
  const reply = (unified, part) => ({
    content: [part],
    finishReason: { unified },
    usage: { inputTokens: {}, outputTokens: {} },
    warnings: [],
  });
  return new MockLanguageModelV3({
    async doGenerate({ prompt }) {
      const { role, content } = prompt.at(-1);
      if (role === "tool") return reply("stop", { type: "text", text: "The counter is at work." });
      const [{ text }] = content;
      if (text.startsWith("{")) return reply("stop", { type: "text", text: `It reports: ${JSON.parse(text).text}` });
      const input = JSON.stringify({ subagent_type: "counter", prompt: "to be or not to be", run_in_background: true });
      return reply("tool-calls", { type: "tool-call", toolCallId: "1", toolName: "spawn_agent", input });
    },
  });
}
