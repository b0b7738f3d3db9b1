import { randomUUID } from "node:crypto";
import type { Script } from "./script.js";
import { playSteps } from "./steps.js";
import { type Session, Turn } from "./turn.js";
import { type Call, exit, send, sendUpdate } from "./wire.js";

const METHOD_NOT_FOUND = -32601;
const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;

const HISTORY = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "replayed history" } };

type Handler = (call: Call) => void;

/** The agent's side of ACP protocol 1, as a handler of the client's calls. */
export function serve(script: Script): Handler {
  const { resume = "resume" } = script;
  const sessions = new Map<string, Session>();

  function open(call: Call, id: string): object {
    const cwd = call.params?.cwd ?? process.cwd();
    const servers = call.params?.mcpServers ?? [];
    const session: Session = { id, cwd, servers, model: script.models?.[0], costUsd: 0, turns: new Set() };
    sessions.set(id, session);
    return configOf(script, session);
  }

  function create(call: Call): void {
    const sessionId = `ses_${randomUUID().replaceAll("-", "")}`;
    answer(call, { sessionId, ...open(call, sessionId) });
  }

  function reopen(call: Call): void {
    const sessionId = call.params?.sessionId ?? "";
    if (resume === "load") sendUpdate(sessionId, HISTORY);
    if (resume === "fail") refuse(call, INTERNAL_ERROR, "The session cannot be resumed");
    else answer(call, open(call, sessionId));
  }

  function inSession(handle: (script: Script, session: Session, call: Call) => void): Handler {
    return (call) => {
      const session = sessions.get(call.params?.sessionId ?? "");
      if (session) handle(script, session, call);
      else refuse(call, INVALID_PARAMS, "Unknown session");
    };
  }

  const handlers = new Map<string, Handler>([
    ["initialize", (call) => initialize(script, call)],
    ["session/new", create],
    ["session/fork", create],
    ["session/set_config_option", inSession(setModel)],
    ["session/prompt", inSession(prompt)],
    ["_session/steering", inSession(steer)],
  ]);
  if (resume !== "none") handlers.set(resume === "load" ? "session/load" : "session/resume", reopen);
  if (!script.ignoreCancel) handlers.set("session/cancel", inSession(cancel));

  return (call) => {
    const handle = handlers.get(call.method);
    if (handle) handle(call);
    else refuse(call, METHOD_NOT_FOUND, `Method not found: ${call.method}`);
  };
}

function initialize({ handshake, resume = "resume", capabilities, steering }: Script, call: Call): void {
  if (handshake === "hang") return;
  if (handshake === "crash") {
    process.stderr.write("The scripted agent crashed in its handshake\n");
    exit(1);
    return;
  }
  const sessionCapabilities = resume === "resume" || resume === "fail" ? { resume: {} } : {};
  const usual = { loadSession: resume === "load", mcpCapabilities: { http: true }, sessionCapabilities };
  const _meta = steering ? { steering: { supported: true } } : undefined;
  answer(call, { protocolVersion: 1, authMethods: [], agentCapabilities: { ...usual, ...capabilities }, _meta });
}

function configOf({ models }: Script, session: Session): object {
  if (!models) return {};
  const options = models.map((name) => ({ value: name, name }));
  const model = { id: "model", name: "Model", category: "model", type: "select", currentValue: session.model, options };
  return { configOptions: [model] };
}

function setModel(script: Script, session: Session, call: Call): void {
  const { configId, value = "" } = call.params ?? {};
  if (configId === "model" && script.models?.includes(value)) {
    session.model = value;
    answer(call, configOf(script, session));
  } else {
    refuse(call, INVALID_PARAMS, `Unknown ${configId}: ${value}`);
  }
}

function prompt(script: Script, session: Session, call: Call): void {
  const turn = new Turn(session, call);
  const steps = script.turns.find(({ when }) => new RegExp(when ?? "").test(turn.text))?.steps ?? [];
  session.turns.add(turn);
  playSteps(steps, turn)
    .finally(() => session.turns.delete(turn))
    .then(
      () => turn.answered || turn.reply("end_turn"),
      (error: Error) => turn.signal.aborted || turn.fail({ code: INTERNAL_ERROR, message: error.message }),
    );
}

function steer(_: Script, session: Session, call: Call): void {
  answer(call, { outcome: session.turns.size > 0 ? "injected" : "promptRequired" });
}

function cancel(script: Script, session: Session): void {
  const opencode = script.dialect === "opencode";
  for (const turn of session.turns) {
    if (opencode) turn.tokens = { inputTokens: 0, outputTokens: 0 };
    turn.cancel(script.cancelReply ?? (opencode ? "end_turn" : "cancelled"));
  }
}

function answer({ id }: Call, result: object): void {
  send({ id, result });
}

function refuse({ id }: Call, code: number, message: string): void {
  if (id !== undefined) send({ id, error: { code, message } });
}
