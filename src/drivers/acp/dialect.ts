import type { InitializeResponse } from "@agentclientprotocol/sdk";
import type { Environment, Seat } from "../../lifecycle/driver.js";
import type { Turn } from "../../lifecycle/settlement.js";
import type { Json } from "./json.js";
import type { Trouble } from "./trouble.js";

/** Called once for each launch of an agent's process. */
export type DialectFactory = (launch: Launch) => Promise<Dialect>;

export interface Launch {
  seat: Seat;
  /** What the process is about to get. */
  env: Environment;
  /** Whether the agent has to ask before it acts. False when everything would be approved. */
  mustAsk: boolean;
}

/** What one ACP agent does differently from the others. An empty object is the plain protocol. */
export interface Dialect {
  args?: string[];
  env?: Record<string, string>;
  /** Its stderr can hold prompts, so not even a crash is explained by it. */
  privateStderr?: boolean;
  /** Whether a launch that failed with this on stderr may work if it is simply tried again. */
  isPassing?(stderr: string): boolean;
  /** Readies a new or resumed session, before its first prompt. Throws a RunFailure if it cannot. */
  prepare?(session: OpenedSession): Promise<void>;
  /** Looks out for the provider's failures during one turn. */
  watch?(turn: WatchedTurn): Watch;
}

export interface OpenedSession {
  id: string;
  agent: InitializeResponse;
  /** The answer to `session/new`, `resume` or `load`. */
  response: unknown;
}

export interface WatchedTurn {
  turn: Turn;
  session: string;
  sentAt: number;
  trouble: Trouble;
}

/** Called only while the turn is unsettled. Nothing here may throw, or wait. */
export interface Watch {
  onStderr?(line: string): void;
  onNotification?(method: string, params: Json): void;
}
