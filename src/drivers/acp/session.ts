import type { ContentBlock } from "@agentclientprotocol/sdk";
import type { AcpAgent } from "../../config/agents.js";
import type { Environment, Seat, Session } from "../../lifecycle/driver.js";
import type { Processes } from "../../process/processes.js";
import { digest } from "../digest.js";
import { openSession } from "./handshake.js";
import { launch } from "./launch.js";
import { type Conversation, runTurn } from "./turn.js";

const BRIEFING =
  "You are working for a parent that sees none of this conversation. " +
  "Your last message is all that it gets, so end with your whole result.";

export interface AcpOptions extends Pick<Conversation, "patience" | "ask"> {
  processes: Processes;
  agent: AcpAgent;
  env: Environment;
  mustAsk: boolean;
}

/** What is kept with a child from one process to the next. */
interface Memory {
  session: string;
  /** The session's cost as last told, since agents tell a running total. */
  cost: number;
}

/** Starts an ACP agent, and gives it the child's conversation: its own session if it can, else our transcript. */
export async function acpSession(seat: Seat, options: AcpOptions): Promise<Session> {
  const { processes, agent, env, mustAsk, patience, ask } = options;
  const earlier = seat.child.memory as Memory | undefined;
  const { connection, dialect, handshake } = await launch(
    processes,
    agent,
    { seat, env, mustAsk },
    async (launched) => ({
      ...launched,
      handshake: await openSession(launched, seat, earlier?.session),
    }),
  );

  const memory: Memory = { session: handshake.id, cost: handshake.resumed ? (earlier?.cost ?? 0) : 0 };
  const onCost = (total: number): void => {
    seat.spend({ costUsd: total >= memory.cost ? total - memory.cost : total });
    memory.cost = total;
    seat.remember({ memory });
  };
  const conversation: Conversation = { seat, connection, dialect, session: handshake.id, patience, ask, onCost };
  let prompted = false;

  return {
    get alive() {
      return connection.loss === undefined;
    },
    prompt(turn, { text }) {
      const texts = prompted || handshake.resumed ? [text] : opening(seat, text, earlier !== undefined);
      // Only a session that has had a prompt is worth resuming.
      if (!prompted) seat.remember({ memory, model: handshake.model });
      prompted = true;
      return runTurn(
        conversation,
        turn,
        texts.map((part): ContentBlock => ({ type: "text", text: part })),
      );
    },
  };
}

/** The first prompt of a new session. */
function opening(seat: Seat, text: string, lost: boolean): string[] {
  if (!lost) return /^\/[\w-]+(\s|$)/.test(text) ? [text] : [text, `\n\n${BRIEFING}`];
  seat.warn("The agent could not resume its own session, so its context was rebuilt from the transcript.");
  return [`${digest(seat.history())}\n\n${BRIEFING}\n\n`, text];
}
