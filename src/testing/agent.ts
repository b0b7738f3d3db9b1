import { randomUUID } from "node:crypto";
import type { Script } from "./script.js";
import { playSteps } from "./steps.js";
import { type Session, Turn } from "./turn.js";
import { type Call, exit, send, sendUpdate } from "./wire.js";

const METHOD_NOT_FOUND = -32601;
const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;

/** The agent's side of ACP protocol 1, as a handler of the client's calls. */
export function serve(script: Script): (call: Call) => void {
  const { resume = "resume" } = script;
  const sessions = new Map<string, Session>();

  function open(call: Call, id: string): object {
    const cwd = call.params?.cwd ?? process.cwd();
    const session: Session = { id, cwd, model: script.models?.[0], costUsd: 0, turns: new Set() };
    sessions.set(id, session);
    return configOf(script, session);
  }

  return (call: Call): void => {
    const sessionId = call.params?.sessionId ?? "";
    const session = sessions.get(sessionId);
    switch (call.method) {
      case "initialize":
        return initialize(script, call);
      case "session/new": {
        const id = `ses_${randomUUID().replaceAll("-", "")}`;
        return answer(call, { sessionId: id, ...open(call, id) });
      }
      case "session/resume":
        if (resume === "fail") return refuse(call, INTERNAL_ERROR, "The session cannot be resumed");
        if (resume === "resume") return answer(call, open(call, sessionId));
        break;
      case "session/load":
        if (resume !== "load") break;
        sendUpdate(sessionId, {
          sessionUpdate: "agent_message_chunk",
          content: { type: "text", text: "replayed history" },
        });
        return answer(call, open(call, sessionId));
      case "session/set_config_option":
        return session ? setModel(script, session, call) : refuse(call, INVALID_PARAMS, "Unknown session");
      case "session/prompt":
        return session ? prompt(script, session, call) : refuse(call, INVALID_PARAMS, "Unknown session");
      case "session/cancel":
        if (session && !script.ignoreCancel) cancel(script, session);
        return;
    }
    refuse(call, METHOD_NOT_FOUND, `Method not found: ${call.method}`);
  };
}

function initialize({ handshake, resume = "resume" }: Script, call: Call): void {
  if (handshake === "hang") return;
  if (handshake === "crash") {
    process.stderr.write("The scripted agent crashed in its handshake\n");
    exit(1);
    return;
  }
  answer(call, {
    protocolVersion: 1,
    authMethods: [],
    agentCapabilities: {
      loadSession: resume === "load",
      mcpCapabilities: { http: true },
      sessionCapabilities: resume === "resume" || resume === "fail" ? { resume: {} } : {},
    },
  });
}

function configOf({ models }: Script, session: Session): object {
  if (!models) return {};
  const options = models.map((model) => ({ value: model, name: model }));
  return {
    configOptions: [
      { id: "model", name: "Model", category: "model", type: "select", currentValue: session.model, options },
    ],
  };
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
