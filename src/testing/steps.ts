import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, renameSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Step } from "./script.js";
import type { Turn } from "./turn.js";
import { exit, request, type Server, send } from "./wire.js";

type StepWith<Key extends string> = Extract<Step, Record<Key, unknown>>;

/** Rejects when the turn is cancelled or a step cannot be played. */
export async function playSteps(steps: Step[], turn: Turn): Promise<void> {
  for (const step of steps) {
    turn.signal.throwIfAborted();
    await playStep(step, turn);
  }
}

async function playStep(step: Step, turn: Turn): Promise<unknown> {
  const { signal } = turn;
  // `run` and `call` come before `say`, which is also the name of their option.
  if ("run" in step) return run(step, turn);
  if ("call" in step) return delegate(step, turn);
  if ("say" in step) return turn.say(step.say, step.messageId);
  if ("echo" in step) return turn.say(turn.text);
  if ("think" in step) return think(step.think, turn);
  if ("tool" in step) return callTool(step, turn);
  if ("plan" in step) return plan(step.plan, turn);
  if ("usage" in step) return spend(step, turn);
  if ("ask" in step) return ask(step, turn);
  if ("elicit" in step) return elicit(step, turn);
  if ("update" in step) return turn.update(step.update);
  if ("notify" in step) return send({ method: step.notify, params: { sessionId: turn.session.id, ...step.params } });
  if ("stdout" in step) return process.stdout.write(step.stdout);
  if ("stderr" in step) return writeStderr(step.stderr, turn);
  if ("providerError" in step) return writeStderr(streamErrorLine(step.providerError, turn), turn);
  if ("hold" in step) return once(signal, "abort");
  if ("until" in step) return untilExists(step.until, signal);
  if ("sleep" in step) return sleep(step.sleep, undefined, { signal });
  if ("leave" in step) return leaveProcess(step.leave, step.pidFile);
  if ("reply" in step) return turn.reply(step.reply);
  if ("error" in step) return turn.fail(step.error);
  if ("exit" in step) return new Promise(() => exit(step.exit));
  throw new Error(`Unknown step in the script: ${JSON.stringify(step)}`);
}

/** Runs a command in the agent's environment. What it can say is the stdout, whatever the exit code. */
async function run({ run: [program = "", ...args], say }: StepWith<"run">, turn: Turn): Promise<void> {
  const { session, signal } = turn;
  const child = spawn(program, args, { cwd: session.cwd, signal, stdio: ["ignore", "pipe", "inherit"] });
  const [output] = await Promise.all([text(child.stdout), once(child, "close")]);
  if (say) turn.say(output);
}

async function delegate({ call, args = {}, say }: StepWith<"call">, turn: Turn): Promise<void> {
  const toolCallId = randomUUID();
  const title = `brood_${call}`;
  turn.update({ sessionUpdate: "tool_call", toolCallId, title, status: "in_progress", rawInput: args });
  const result = await callBrood(turn.session.servers, call, args, turn.signal);
  turn.update({ sessionUpdate: "tool_call_update", toolCallId, status: "completed" });
  if (say) turn.say(result);
}

function think(thought: string, turn: Turn): void {
  turn.update({ sessionUpdate: "agent_thought_chunk", content: { type: "text", text: thought } });
}

function callTool({ tool, kind = "other", status = "completed" }: StepWith<"tool">, turn: Turn): void {
  const toolCallId = randomUUID();
  turn.update({ sessionUpdate: "tool_call", toolCallId, title: tool, kind, status: "in_progress" });
  turn.update({ sessionUpdate: "tool_call_update", toolCallId, status });
}

function plan(tasks: string[], turn: Turn): void {
  const entries = tasks.map((content) => ({ content, priority: "medium", status: "pending" }));
  turn.update({ sessionUpdate: "plan", entries });
}

function spend({ usage }: StepWith<"usage">, turn: Turn): void {
  const { inputTokens = 0, outputTokens = 0, costUsd } = usage;
  if ("inputTokens" in usage || "outputTokens" in usage) {
    const before = turn.tokens ?? { inputTokens: 0, outputTokens: 0 };
    turn.tokens = { inputTokens: before.inputTokens + inputTokens, outputTokens: before.outputTokens + outputTokens };
  }
  if (costUsd === undefined) return;
  turn.session.costUsd += costUsd;
  const cost = { amount: turn.session.costUsd, currency: "USD" };
  turn.update({ sessionUpdate: "usage_update", used: 1000, size: 100_000, cost });
}

async function ask(step: StepWith<"ask">, turn: Turn): Promise<void> {
  const { ask: title, kind = "other", input: rawInput, content } = step;
  const toolCall = { toolCallId: randomUUID(), title, kind, rawInput, content };
  const choices = ["allow_always", "allow_once", "reject_always", "reject_once"];
  const options = choices.map((choice) => ({ optionId: choice, name: choice, kind: choice }));
  const params = { sessionId: turn.session.id, toolCall, options };
  const answer = (await request("session/request_permission", params)) as
    | { outcome?: { optionId?: string } }
    | undefined;
  const allowed = answer?.outcome?.optionId?.startsWith("allow");
  await playSteps((allowed ? step.allowed : step.denied) ?? [], turn);
}

/** Says the client's response, as JSON. */
async function elicit({ elicit: message, fields = {}, required }: StepWith<"elicit">, turn: Turn): Promise<void> {
  const requestedSchema = { type: "object", properties: fields, required };
  const form = { sessionId: turn.session.id, mode: "form", message, requestedSchema };
  turn.say(JSON.stringify((await request("elicitation/create", form)) ?? null));
}

function writeStderr(line: string, turn: Turn): void {
  const filled = line.replaceAll("{session}", turn.session.id).replaceAll("{now}", new Date().toISOString());
  process.stderr.write(`${filled}\n`);
}

function streamErrorLine(error: string, turn: Turn): string {
  return [
    'timestamp={now} level=ERROR run=5c21b7ed message="stream error"',
    `providerID=mock modelID=${turn.session.model ?? "m1"} session.id={session} small=false agent=build mode=primary`,
    `error.error=${JSON.stringify(`AI_APICallError: ${error}`)}`,
  ].join(" ");
}

async function untilExists(path: string, signal: AbortSignal): Promise<void> {
  while (!existsSync(path)) await sleep(10, undefined, { signal });
}

const LEFT_FOR_SECONDS = "600";

/** Starts a sleeping process and forgets it. The pid file appears whole, so a test may poll for it. */
async function leaveProcess(how: "child" | "session" | "orphan", pidFile?: string): Promise<void> {
  const pid = how === "orphan" ? await leaveOrphan() : await leaveChild(how === "session");
  if (!pidFile) return;
  writeFileSync(`${pidFile}.part`, String(pid));
  renameSync(`${pidFile}.part`, pidFile);
}

async function leaveChild(detached: boolean): Promise<number | undefined> {
  const child = spawn("sleep", [LEFT_FOR_SECONDS], { detached, stdio: "ignore" });
  await once(child, "spawn");
  return child.pid;
}

async function leaveOrphan(): Promise<number> {
  const script = `sleep ${LEFT_FOR_SECONDS} >/dev/null & echo $!`;
  const shell = spawn("/bin/sh", ["-c", script], { detached: true, stdio: ["ignore", "pipe", "ignore"] });
  const [pid] = await Promise.all([text(shell.stdout), once(shell, "close")]);
  return Number(pid);
}

/** The text of a tool's result, from the server `brood`, which needs no handshake. */
async function callBrood(servers: Server[], name: string, args: object, signal: AbortSignal): Promise<string> {
  const { url, headers = [] } = servers.find((server) => server.name === "brood") ?? {};
  if (!url) throw new Error("This session has no MCP server brood over HTTP");
  const given = Object.fromEntries(headers.map((header) => [header.name, header.value]));
  const all = { ...given, accept: "application/json, text/event-stream", "content-type": "application/json" };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } });
  const response = await fetch(url, { method: "POST", signal, headers: all, body });
  const { result, error } = JSON.parse(/\{[^\n]*/.exec(await response.text())?.[0] ?? "{}");
  return result?.content[0].text ?? error.message;
}
