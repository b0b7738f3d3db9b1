import type { ContentBlock, McpServer } from "@agentclientprotocol/sdk";
import type { AcpAgent } from "../../config/agents.js";
import type { Seat, Session } from "../../lifecycle/driver.js";
import type { Processes } from "../../process/processes.js";
import { digest } from "../../retelling/digest.js";
import type { Launch } from "./dialect.js";
import { attachmentBlock, broodServer, checkServers, type ToolAccess } from "./equipment.js";
import { type Handshake, openSession } from "./handshake.js";
import { dig } from "./json.js";
import { launch } from "./launch.js";
import { Meter, NOTHING, type Totals } from "./meter.js";
import { type Conversation, runTurn } from "./turn.js";

const BRIEFING =
  "You are working for a parent that sees none of this conversation. " +
  "Your last message is all that it gets, so end with your whole result.";

export interface AcpOptions extends Pick<Conversation, "patience" | "stallTimeout" | "ask">, Omit<Launch, "seat"> {
  processes: Processes;
  agent: AcpAgent;
  /** Standing orders, given at the start of a session. */
  instructions: string | undefined;
  mcpServers: McpServer[];
  /** Opens the delegation tools to this child, given how long its agent lets a call block. Absent if it gets none. */
  delegate: ((callLimit: number | undefined) => Promise<ToolAccess>) | undefined;
}

/** What is kept with a child from one process to the next. */
interface Memory {
  session: string;
  totals: Totals;
}

/** Starts an ACP agent, and gives it the child's conversation: its own session if it can, else our transcript. */
export async function acpSession(seat: Seat, options: AcpOptions): Promise<Session> {
  const earlier = seat.child.memory as Memory | undefined;
  const { connection, dialect, handshake } = await launch(
    options.processes,
    options.agent,
    { ...options, seat },
    async (launched) => {
      const can = launched.agent.agentCapabilities ?? {};
      checkServers(options.mcpServers, can);
      const access = await options.delegate?.(launched.dialect.callLimit);
      const servers = [...options.mcpServers, ...(access ? [broodServer(access, can)] : [])];
      return { ...launched, handshake: await openSession(launched, seat, earlier?.session, servers) };
    },
  );

  const remember = (): void => {
    seat.remember({ memory: { session: handshake.id, totals: meter.totals } satisfies Memory, model: handshake.model });
  };
  const before = (handshake.resumed && earlier?.totals) || NOTHING;
  const meter: Meter = new Meter({ ...before, ...(dialect.costRestarts && { costUsd: 0 }) }, (usage) => {
    remember();
    seat.spend(usage);
  });
  const conversation: Conversation = { ...options, seat, connection, dialect, session: handshake.id, meter };
  let prompted = false;

  return {
    get alive() {
      return connection.alive;
    },
    async prompt(turn, { text, attachments }) {
      const files = attachments.map((file) => attachmentBlock(file, handshake.agent.agentCapabilities ?? {}));
      const texts =
        prompted || handshake.resumed ? [text] : opening(seat, text, options.instructions, earlier !== undefined);
      // Only a session that has had a prompt is worth resuming.
      if (!prompted) remember();
      prompted = true;
      return runTurn(conversation, turn, [...texts.map(textBlock), ...files]);
    },
    ...(takesSteering(handshake) && { steer: (text: string) => steer(conversation, text) }),
  };
}

/** The first prompt of a new session. A slash command must stand alone. */
function opening(seat: Seat, text: string, instructions: string | undefined, lost: boolean): string[] {
  const orders = instructions ? [`${instructions}\n\n`] : [];
  const history = seat.history();
  const hasPast = lost || history.some((message) => message.kind === "prompt" && !text.includes(message.text ?? ""));
  if (lost) seat.warn("The agent could not resume its own session, so its context was rebuilt from the transcript.");
  if (hasPast) return [...orders, `${digest(history)}\n\n${BRIEFING}\n\n`, text];
  return [...orders, text, ...(/^\/[\w-]+(\s|$)/.test(text) ? [] : [`\n\n${BRIEFING}`])];
}

function takesSteering({ agent }: Handshake): boolean {
  return dig(agent, "_meta", "steering", "supported") === true;
}

/** Without `promptRequired`, an agent whose turn has just ended would start one that nobody hears the end of. */
function steer({ connection, session, seat }: Conversation, text: string): Promise<boolean> {
  const params = {
    sessionId: session,
    prompt: [textBlock(text)],
    _meta: { steering: { idleBehavior: "promptRequired" } },
  };
  seat.endMessage();
  return connection.sdk.agent.request("_session/steering", params).then(
    (response) => dig(response, "outcome") === "injected",
    () => false,
  );
}

function textBlock(text: string): ContentBlock {
  return { type: "text", text };
}
