import { Readable, Writable } from "node:stream";
import type { AgentContext, InitializeResponse, NewSessionRequest } from "@agentclientprotocol/sdk";
import { agent, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { findHome } from "../../config/home.js";
import { BroodError } from "../../failures/errors.js";
import { version } from "../../package.js";
import { answer } from "./errors.js";
import { EditorSession } from "./session.js";

/** Is an ACP agent on stdin and stdout, until the editor closes them. */
export async function serveEditor(wrapped: string | undefined): Promise<void> {
  const home = findHome(process.env);
  // An editor speaks for a person, even one that was opened from an agent's shell.
  const env = { ...process.env, BROOD_CHILD_ID: undefined };
  const sessions = new Set<EditorSession>();
  let hasForms = false;
  const withId = (id: string): EditorSession[] => [...sessions].filter((session) => session.id === id);

  function find(id: string): EditorSession {
    const [session] = withId(id);
    if (!session) throw new BroodError("not_found", `The session ${id} is not open. Load it, or start a new one.`);
    return session;
  }

  async function close(session: EditorSession): Promise<void> {
    sessions.delete(session);
    await session.leave();
  }

  async function open(client: AgentContext, request: NewSessionRequest, id?: string): Promise<EditorSession> {
    const { cwd, mcpServers } = request;
    const session = new EditorSession({ client, hasForms }, { home, env, cwd }, { id, agent: wrapped, mcpServers });
    sessions.add(session);
    try {
      await session.open();
      return session;
    } catch (error) {
      await close(session);
      throw error;
    }
  }

  const app = agent({ name: "broodkit" });
  answer(app, "initialize", ({ params }) => {
    hasForms = Boolean(params.clientCapabilities?.elicitation?.form);
    return greeting();
  });
  answer(app, "session/new", async ({ client, params }) => {
    const { id, options } = await open(client, params);
    return { sessionId: id, ...options.state };
  });
  answer(app, "session/load", async ({ client, params }) => {
    await Promise.all(withId(params.sessionId).map(close));
    return (await open(client, params, params.sessionId)).options.state;
  });
  answer(app, "session/prompt", ({ params }) => find(params.sessionId).prompt(params.prompt));
  answer(app, "session/set_config_option", async ({ params }) => {
    const session = find(params.sessionId);
    await session.choose(params.configId, params.value);
    return { configOptions: session.options.state.configOptions };
  });
  answer(app, "session/set_mode", ({ params }) => {
    const session = find(params.sessionId);
    return session.choose(session.options.mode?.id ?? "mode", params.modeId);
  });
  answer(app, "session/close", async ({ params }) => {
    const session = find(params.sessionId);
    await session.cancel();
    await close(session);
  });
  app.onNotification("session/cancel", ({ params }) => withId(params.sessionId)[0]?.cancel());
  const input = Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>;
  await app.connect(ndJsonStream(Writable.toWeb(process.stdout), input)).closed;
  await Promise.all([...sessions].map(close));
}

/** No agent has been started yet, so this is what the built-in ones all take. */
function greeting(): InitializeResponse {
  return {
    protocolVersion: PROTOCOL_VERSION,
    agentInfo: { name: "broodkit", version: version() },
    authMethods: [],
    agentCapabilities: {
      loadSession: true,
      promptCapabilities: { image: true, embeddedContext: true },
      mcpCapabilities: { http: true },
      sessionCapabilities: { close: {} },
    },
  };
}
