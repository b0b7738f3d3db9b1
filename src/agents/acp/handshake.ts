import { type McpServer, type NewSessionRequest, RequestError } from "@agentclientprotocol/sdk";
import { fail, type RunContext, RunFailure, someOf } from "../../lifecycle/index.js";
import type { OpenedSession } from "./dialect.js";
import { chooseEffort } from "./effort.js";
import { dig, listAt, textAt } from "./json.js";
import type { Launched } from "./launch.js";
import { failureOfError } from "./reply.js";
import { type SessionOptions, valuesOf } from "./session-options.js";

const ATTEMPTS = 3;

export interface Handshake extends OpenedSession {
  /** How the agent came by the earlier conversation, if it has it. */
  restored: "resumed" | "forked" | undefined;
  model: string | undefined;
  /** From the first turn with an editor attached. */
  sessionOptions?: SessionOptions;
}

/** Resumes or forks the `earlier` session if the agent can, else opens a new one; then picks the model and readies it. */
export async function openSession(
  launched: Launched,
  context: RunContext,
  earlier: { session: string; fork: boolean } | undefined,
  mcpServers: McpServer[],
  { standing, effort }: { standing?: string; effort?: string } = {},
): Promise<Handshake> {
  const setUp: NewSessionRequest = {
    cwd: context.child.spec.cwd,
    mcpServers,
    _meta: launched.dialect.sessionMeta,
    ...systemPromptFor(launched, standing),
  };
  const restored = earlier && (await (earlier.fork ? fork : resume)(launched, setUp, earlier.session));
  const session = restored ?? (await create(launched, setUp, context));
  const { model, answer } = await chooseModel(launched, session, context.child.spec.model);
  // Each model has its own levels of effort.
  const told = dig(answer, "configOptions") ? answer : session.response;
  const warning = effort && (await chooseEffort(launched.connection.sdk.agent, session.id, told, effort));
  if (warning) context.warn(warning);
  await launched.dialect.prepare?.(session, launched.connection.sdk.agent, () => launched.connection.notificationCount);
  return { ...session, model, restored: restored && (earlier?.fork ? "forked" : "resumed") };
}

/** A system prompt outlasts a compaction. Not every agent takes one, and the SDK has no type for it yet. */
function systemPromptFor({ agent }: Launched, text: string | undefined): object {
  if (!text || !dig(agent, "agentCapabilities", "sessionCapabilities", "systemPrompt")) return {};
  return { systemPrompt: { mode: "append", content: [{ type: "text", text }] } };
}

/** What `session/load` replays is discarded: updates are read only while a prompt is out. */
async function resume(
  { connection, agent }: Launched,
  setUp: NewSessionRequest,
  id: string,
): Promise<OpenedSession | undefined> {
  const { sessionCapabilities, loadSession } = agent.agentCapabilities ?? {};
  const methods = [sessionCapabilities?.resume && "session/resume", loadSession && "session/load"];
  for (const method of methods.filter((name) => typeof name === "string")) {
    try {
      return { id, agent, response: await connection.sdk.agent.request(method, { ...setUp, sessionId: id }) };
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
    }
  }
  return undefined;
}

/** Some agents only copy the conversation, and leave it to be resumed. */
async function fork(launched: Launched, setUp: NewSessionRequest, source: string): Promise<OpenedSession | undefined> {
  const { connection, agent } = launched;
  if (!dig(agent, "agentCapabilities", "sessionCapabilities", "fork")) return undefined;
  try {
    const response = await connection.sdk.agent.request("session/fork", { ...setUp, sessionId: source });
    const id = textAt(response, "sessionId");
    if (id === undefined) return undefined;
    const isOpen = dig(response, "configOptions") ?? dig(response, "modes");
    return (isOpen ? undefined : await resume(launched, setUp, id)) ?? { id, agent, response };
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    return undefined;
  }
}

async function create(
  launched: Launched,
  setUp: NewSessionRequest,
  context: RunContext,
  attempt = 1,
): Promise<OpenedSession> {
  const { connection, agent, dialect } = launched;
  try {
    const response = await connection.sdk.agent.request("session/new", setUp);
    return { id: response.sessionId, agent, response };
  } catch (error) {
    const failure = error instanceof RequestError ? failureOfError(error, context.clock.now()) : undefined;
    if (!failure) throw error;
    if (attempt < ATTEMPTS && dialect.isTransient?.(failure.message))
      return create(launched, setUp, context, attempt + 1);
    throw failure.kind === "unknown" ? new Error(failure.message) : new RunFailure(failure);
  }
}

async function chooseModel(
  { connection }: Launched,
  session: OpenedSession,
  wanted: string | undefined,
): Promise<{ model: string | undefined; answer?: unknown }> {
  const option = listAt(session.response, "configOptions").find((each) =>
    [textAt(each, "category"), textAt(each, "id")].includes("model"),
  );
  const current = textAt(option, "currentValue") ?? textAt(session.response, "models", "currentModelId");
  if (wanted === undefined || wanted === current) return { model: current };
  const { agent } = connection.sdk;
  const configId = textAt(option, "id");
  try {
    const answer: unknown = configId
      ? await agent.request("session/set_config_option", { sessionId: session.id, configId, value: wanted })
      : await agent.request("session/set_model", { sessionId: session.id, modelId: wanted });
    return { model: wanted, answer };
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    throw new RunFailure(
      fail("model", `The agent does not take the model ${wanted}: ${error.message}`, modelHint(option)),
    );
  }
}

function modelHint(option: unknown): string {
  const models = valuesOf(option).map(({ value }) => value);
  if (models.length === 0) return "Leave out --model to use the agent's own choice.";
  return `It offers ${someOf(models, 12)}.`;
}
