import { Readable, Writable } from "node:stream";
import {
  type AgentContext,
  agent,
  type InitializeResponse,
  type NewSessionRequest,
  ndJsonStream,
  PROTOCOL_VERSION,
} from "@agentclientprotocol/sdk";
import { findHome } from "../../config/home.js";
import { BroodError } from "../../failures/errors.js";
import { version } from "../../package.js";
import { withRequestErrors } from "./errors.js";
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

  async function open(
    client: AgentContext,
    { cwd, mcpServers }: NewSessionRequest,
    id?: string,
  ): Promise<EditorSession> {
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

  const connection = agent({ name: "broodkit" })
    .onRequest("initialize", ({ params }) => {
      hasForms = Boolean(params.clientCapabilities?.elicitation?.form);
      return greeting();
    })
    .onRequest("session/new", ({ client, params }) =>
      withRequestErrors(async () => {
        const { id, options } = await open(client, params);
        return { sessionId: id, ...options.state };
      }),
    )
    .onRequest("session/load", ({ client, params }) =>
      withRequestErrors(async () => {
        await Promise.all(withId(params.sessionId).map(close));
        return (await open(client, params, params.sessionId)).options.state;
      }),
    )
    .onRequest("session/prompt", ({ params }) => withRequestErrors(() => find(params.sessionId).prompt(params.prompt)))
    .onRequest("session/set_config_option", ({ params: { sessionId, configId, value } }) =>
      withRequestErrors(async () => {
        const session = find(sessionId);
        await session.choose(configId, value);
        return { configOptions: session.options.state.configOptions };
      }),
    )
    .onRequest("session/set_mode", ({ params }) =>
      withRequestErrors(() => {
        const session = find(params.sessionId);
        return session.choose(session.options.mode?.id ?? "mode", params.modeId);
      }),
    )
    .onRequest("session/close", ({ params }) =>
      withRequestErrors(async () => {
        const session = find(params.sessionId);
        await session.cancel();
        await close(session);
      }),
    )
    .onNotification("session/cancel", ({ params }) => withId(params.sessionId)[0]?.cancel())
    .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>));

  await connection.closed;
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
