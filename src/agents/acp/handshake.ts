import { type McpServer, type NewSessionRequest, RequestError } from "@agentclientprotocol/sdk";
import { printable, type RunContext, RunFailure, runFailure, someOf } from "../../lifecycle/index.js";
import type { OpenedSession } from "./dialect.js";
import { dig, listAt, textAt } from "./json.js";
import type { Launched } from "./launch.js";
import { failureOfError, refusal } from "./reply.js";
import { type SessionOptions, valuesOf } from "./session-options.js";

const ATTEMPTS = 3;

export interface Handshake extends OpenedSession {
  /** How the agent came by the earlier conversation, if it has it. */
  restored: "resumed" | "forked" | undefined;
  model: string | undefined;
  /** From the first turn with an editor attached. */
  sessionOptions?: SessionOptions;
}

export interface Wanted {
  earlier?: { session: string; fork: boolean };
  mcpServers?: McpServer[];
  standing?: string;
  /** A level of reasoning, in the agent's own word. */
  effort?: string;
}

/** A session that is being opened. */
interface Opening extends Launched {
  context: RunContext;
  setUp: NewSessionRequest;
}

/** Resumes or forks the `earlier` session if the agent can, else opens a new one; then picks the model and readies it. */
export async function openSession(launched: Launched, context: RunContext, wanted: Wanted = {}): Promise<Handshake> {
  const { connection, dialect } = launched;
  const { earlier, mcpServers = [], standing, effort } = wanted;
  const { cwd } = context.child.spec;
  const setUp = { cwd, mcpServers, _meta: dialect.sessionMeta, ...systemPromptFor(launched, standing) };
  const opening = { ...launched, context, setUp };
  const restored = earlier && (await (earlier.fork ? fork : resume)(opening, earlier.session));
  const session = restored ?? (await create(opening));
  const { model, answer } = await chooseModel(opening, session);
  // Each model has its own levels of effort.
  const told = dig(answer, "configOptions") ? answer : session.response;
  const whyNot = effort && (await chooseEffort(opening, { ...session, response: told }, effort));
  if (whyNot) context.warn(printable(`The effort ${effort} is left out: ${whyNot}.`));
  await dialect.prepare?.(session, connection.sdk.agent, () => connection.notificationCount);
  return { ...session, model, restored: restored && (earlier?.fork ? "forked" : "resumed") };
}

/** A system prompt outlasts a compaction. Not every agent takes one, and the SDK has no type for it yet. */
function systemPromptFor({ agent }: Launched, text: string | undefined): object {
  if (!text || !dig(agent, "agentCapabilities", "sessionCapabilities", "systemPrompt")) return {};
  return { systemPrompt: { mode: "append", content: [{ type: "text", text }] } };
}

/** What `session/load` replays is discarded: updates are read only while a prompt is out. */
async function resume({ connection, agent, setUp }: Opening, id: string): Promise<OpenedSession | undefined> {
  const { sessionCapabilities, loadSession } = agent.agentCapabilities ?? {};
  const methods = [sessionCapabilities?.resume && "session/resume", loadSession && "session/load"];
  for (const method of methods.filter((name) => typeof name === "string")) {
    const response = await connection.sdk.agent.request(method, { ...setUp, sessionId: id }).catch(refusal);
    if (!(response instanceof RequestError)) return { id, agent, response };
  }
  return undefined;
}

/** Some agents only copy the conversation, and leave it to be resumed. */
async function fork(opening: Opening, source: string): Promise<OpenedSession | undefined> {
  const { connection, agent, setUp } = opening;
  if (!dig(agent, "agentCapabilities", "sessionCapabilities", "fork")) return undefined;
  const response = await connection.sdk.agent.request("session/fork", { ...setUp, sessionId: source }).catch(refusal);
  const id = textAt(response, "sessionId");
  if (id === undefined) return undefined;
  const isOpen = dig(response, "configOptions") ?? dig(response, "modes");
  return (isOpen ? undefined : await resume(opening, id)) ?? { id, agent, response };
}

async function create({ connection, agent, dialect, context, setUp }: Opening): Promise<OpenedSession> {
  for (let attempt = 1; ; attempt++) {
    const response = await connection.sdk.agent.request("session/new", setUp).catch(refusal);
    if (!(response instanceof RequestError)) return { id: response.sessionId, agent, response };
    const failure = failureOfError(response, context.clock.now());
    if (attempt < ATTEMPTS && dialect.isTransient?.(failure.message)) continue;
    throw failure.kind === "unknown" ? new Error(failure.message) : new RunFailure(failure);
  }
}

async function chooseModel(opening: Opening, session: OpenedSession): Promise<{ model?: string; answer?: unknown }> {
  const wanted = opening.context.child.spec.model;
  const options = listAt(session.response, "configOptions");
  const option = options.find((each) => textAt(each, "category") === "model" || textAt(each, "id") === "model");
  const current = textAt(option, "currentValue") ?? textAt(session.response, "models", "currentModelId");
  if (wanted === undefined || wanted === current) return { model: current };
  const { agent } = opening.connection.sdk;
  const configId = textAt(option, "id");
  const setting: Promise<unknown> = configId
    ? agent.request("session/set_config_option", { sessionId: session.id, configId, value: wanted })
    : agent.request("session/set_model", { sessionId: session.id, modelId: wanted });
  const answer = await setting.catch(refusal);
  if (!(answer instanceof RequestError)) return { model: wanted, answer };
  const offered = valuesOf(option).map(({ value }) => value);
  const hint =
    offered.length > 0 ? `It offers ${someOf(offered, 12)}.` : "Leave out --model to use the agent's own choice.";
  throw runFailure("model", `The agent does not take the model ${wanted}: ${answer.message}`, hint);
}

/** Sets a session's reasoning effort, or else gives the reason why it cannot. */
async function chooseEffort(opening: Opening, session: OpenedSession, wanted: string): Promise<string | undefined> {
  const option = listAt(session.response, "configOptions").find((each) => textAt(each, "category") === "thought_level");
  const configId = textAt(option, "id");
  const levels = valuesOf(option).map(({ value }) => value);
  const value = levels.find((level) => level.toLowerCase() === wanted.toLowerCase());
  if (configId === undefined || levels.length === 0) return "the agent offers no levels with this model";
  if (value === undefined) return `with this model the agent offers only ${someOf(levels, 12)}`;
  const params = { sessionId: session.id, configId, value };
  const answer = await opening.connection.sdk.agent.request("session/set_config_option", params).catch(refusal);
  return answer instanceof RequestError ? `the agent refused it (${answer.message})` : undefined;
}
