// The fake ACP agent that every contender runs. Unless a prompt holds a command, it answers with the time.
const { once } = require("node:events");
const { appendFileSync } = require("node:fs");
const { createInterface } = require("node:readline");
const { setTimeout: sleep } = require("node:timers/promises");

const COMMAND = /^(stream|parent|hold|edit|work)(?: (\d+))?$/m;
const CHUNK = "Thirty-two bytes of agent text. ";
const held = new Map();

createInterface({ input: process.stdin })
  .on("line", (line) => serve(JSON.parse(line)))
  .on("close", () => process.exit());

function serve({ id, method, params }) {
  if (method === "session/prompt") return void prompt(id, params);
  if (method === "session/cancel") return send({ id: held.get(params.sessionId), result: { stopReason: "cancelled" } });
  if (method === "initialize") return send({ id, result: { protocolVersion: 1, agentCapabilities: {} } });
  if (method === "session/new") return send({ id, result: { sessionId: `ses_${process.pid}_${id}` } });
  if (id !== undefined) send({ id, error: { code: -32601, message: "Method not found" } });
}

async function prompt(id, { sessionId, prompt: blocks }) {
  const now = String(process.hrtime.bigint());
  const [, command, count] = COMMAND.exec(blocks.map(({ text }) => text).join("\n")) ?? [];
  if (command === "edit") appendFileSync(`src/${count % 10}/${count % 100}.txt`, "One more line.\n");
  if (command === "work") await sleep(Number(count));
  if (command === "work") appendFileSync(`src/task-${count}.txt`, "Done.\n");
  if (command === "stream") await stream(sessionId, Number(count));
  else send(chunk(sessionId, command === "parent" ? String(process.ppid) : now));

  if (command === "hold") held.set(sessionId, id);
  else send({ id, result: { stopReason: "end_turn" } });
}

/** One write a chunk, as a model's tokens come. */
async function stream(sessionId, count) {
  const line = lineOf(chunk(sessionId, CHUNK));
  for (let sent = 0; sent < count; sent++) if (!process.stdout.write(line)) await once(process.stdout, "drain");
}

function chunk(sessionId, text) {
  const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
  return { method: "session/update", params: { sessionId, update } };
}

function send(message) {
  process.stdout.write(lineOf(message));
}

function lineOf(message) {
  return `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
}
