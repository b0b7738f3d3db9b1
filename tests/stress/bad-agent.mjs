// An ACP agent that misbehaves in the way that its prompt's first line names. It heeds no cancel.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const MIB = "x ".repeat(2 ** 19);
const BYTES = Buffer.from(Array.from({ length: 2 ** 16 }, (_, at) => (at * 7919) % 251));

const write = (data, stream = process.stdout) => stream.write(data) || once(stream, "drain");
const line = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
const updateLine = (update) => line({ method: "session/update", params: { sessionId: "s", update } });
const text = (said, sessionUpdate = "agent_message_chunk") => ({
  sessionUpdate,
  content: { type: "text", text: said },
});
const tool = (id, fields) => ({ sessionUpdate: "tool_call", toolCallId: `t${id}`, title: "work", ...fields });
const update = (fields) => write(updateLine(fields));
const reply = (id, stopReason = "end_turn") => write(line({ id, result: { stopReason } }));
/** A tool call whose input is this JSON, which need not be fit for JSON.stringify. */
const toolWith = (json) => write(updateLine(tool(0, { rawInput: "@" })).replace('"@"', json));

function ask(id, title, rawInput) {
  const toolCall = { toolCallId: `t${id}`, title, kind: "execute", rawInput };
  const options = [{ optionId: "no", name: "no", kind: "reject_once" }];
  return write(line({ id, method: "session/request_permission", params: { sessionId: "s", toolCall, options } }));
}

async function forever(act) {
  for (let count = 0; ; count++) await act(count);
}

const ways = {
  async noise() {
    await write('Welcome!\n{"cut": \n[1]\nnull\n{}\n{"id": {}}\n{"method": 1}\n{"method": "x", "params": 1}\n');
    await write(Buffer.concat([BYTES, Buffer.from("\n")]));
    await write(line({ id: "odd", method: "no/such" }) + line({ id: null, method: "session/request_permission" }));
  },
  async "split characters"() {
    for (const byte of Buffer.from(updateLine(text("é€🐣")))) {
      await write(Buffer.of(byte));
      if (byte > 127) await sleep(5);
    }
  },
  "unknown updates": () => update({ sessionUpdate: "from_the_future", content: text("no").content }),
  async "wrong shapes"() {
    const kinds = ["agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update", "plan", "notice"];
    const keys = ["content", "title", "kind", "status", "locations", "rawInput", "entries", "messageId", "cost"];
    for (const odd of [null, 1, "", [], [null], {}, { toString: 1 }, { type: "text", text: 1 }]) {
      await update(odd);
      const fields = Object.fromEntries(keys.map((key) => [key, odd]));
      for (const sessionUpdate of [...kinds, odd]) await update({ ...fields, sessionUpdate, toolCallId: "t" });
    }
  },
  async "a second reply"(id) {
    await write(updateLine(text("fine")) + line({ id, result: { stopReason: "end_turn" } }));
    await reply(id, "refusal");
    await once(process.stdin, "end");
  },
  "a reply to nothing": () => reply("unheard-of", "refusal"),
  "a line of 31 MiB": () => update(text(MIB.repeat(31))),
  async "300 denied requests"() {
    for (let id = 0; id < 300; id++) await Promise.all([once(input, "line"), ask(id, `command ${id}`)]);
  },
  "20 MiB": () => update(text(MIB.repeat(20))),

  "an endless line": () => forever(() => write(MIB)),
  "endless text": () => forever(() => update(text(MIB))),
  "endless thought": () => forever(() => update(text(MIB, "agent_thought_chunk"))),
  "endless notices": () => forever(() => update({ sessionUpdate: "notice", title: "hm" })),
  "endless open tool calls": () => forever((id) => update(tool(id))),
  "endless tool output": () => forever((id) => update(tool(id, { content: [MIB] }))),
  "endless requests": () => forever((id) => ask(id, "a command")),
  "endless large requests": () => forever((id) => ask(id, "a command", { input: MIB })),
  "deep JSON": () => toolWith("[".repeat(1e6) + "]".repeat(1e6)),
  "wide JSON": () => toolWith(`[${"{},".repeat(1e7)}{}]`),
  "an impossible time": () => {
    const message = { subtype: "api_retry", error_status: 529, retry_delay_ms: -1e300 };
    return write(line({ method: "_claude/sdkMessage", params: { sessionId: "s", message } }));
  },

  "noise on stdout": () => flood(process.stdout, Buffer.from(`${MIB}\n`)),
  "noise on stderr": () => flood(process.stderr, BYTES),
  "one line on stderr": () => flood(process.stderr, Buffer.from(MIB)),
};

/** Never ends, and leaves a file named after its prompt once it has written more than the supervisor's heap holds. */
async function flood(stream, bytes) {
  for (let written = 0; written < 300 * 2 ** 20; written += bytes.length) await write(bytes, stream);
  writeFileSync(way, String(process.pid));
  await forever(() => write(bytes, stream));
}

let way;
const input = createInterface({ input: process.stdin }).on("line", async (received) => {
  const { id, method, params } = JSON.parse(received);
  if (method === "initialize" && !process.argv.includes("mute")) write(line({ id, result: { protocolVersion: 1 } }));
  if (method === "session/new") write(line({ id, result: { sessionId: "s" } }));
  if (method === "session/new" && process.argv.includes("deaf")) input.pause();
  if (method !== "session/prompt") return;
  way = params.prompt.map((block) => block.text.split("\n")[0]).find((first) => first in ways);
  await ways[way]?.(id);
  await update(text("fine"));
  await reply(id);
});
if (process.argv.length > 2) {
  writeFileSync(process.argv[2], String(process.pid));
  setInterval(() => undefined, 60_000);
}
