// The least that an ACP client can do: spawn, readline, JSON.parse, nothing stored.
// `node bare.cjs PROMPT [TIMES]` prints its own CPU time since Node started up, and how long each prompt took.
const booted = process.cpuUsage();
const { spawn } = require("node:child_process");
const { createInterface } = require("node:readline");

const [text, times = 1] = process.argv.slice(2);
const agent = spawn(process.execPath, [`${__dirname}/agent.cjs`], { stdio: ["pipe", "pipe", "inherit"] });
let answer;

createInterface({ input: agent.stdout }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.id !== undefined) answer(message.result);
});
void converse();

async function converse() {
  await request("initialize", { protocolVersion: 1 });
  const { sessionId } = await request("session/new", { cwd: process.cwd(), mcpServers: [] });
  const turns = [];
  while (turns.length < times) {
    const start = process.hrtime.bigint();
    await request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
    turns.push(Number(process.hrtime.bigint() - start) / 1e6);
  }
  agent.stdin.end();
  const { user, system } = process.cpuUsage(booted);
  process.stdout.write(JSON.stringify({ cpu: (user + system) / 1000, turns }));
}

function request(method, params) {
  agent.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })}\n`);
  return new Promise((resolve) => {
    answer = resolve;
  });
}
