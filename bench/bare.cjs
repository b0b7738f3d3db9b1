// The least that an ACP client can do: spawn, readline, JSON.parse, nothing stored.
// `node bare.cjs PROMPT` prints its own CPU time since Node started up.
const booted = process.cpuUsage();
const { spawn } = require("node:child_process");
const { createInterface } = require("node:readline");

const [text] = process.argv.slice(2);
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
  await request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  agent.stdin.end();
  const { user, system } = process.cpuUsage(booted);
  process.stdout.write(JSON.stringify({ cpu: (user + system) / 1000 }));
}

function request(method, params) {
  agent.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })}\n`);
  return new Promise((resolve) => {
    answer = resolve;
  });
}
