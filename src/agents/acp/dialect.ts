import type * as acp from "@agentclientprotocol/sdk";
import type { DialectName } from "../../config/known-agents.js";
import type { Environment, Failure, RunContext, Scope, Turn } from "../../lifecycle/index.js";
import type { Confine } from "../../system/launch.js";
import type { AskUser } from "../question.js";
import type { Restraints } from "../tool-call.js";
import type { Aliases } from "../tool-server.js";
import type { Json } from "./json.js";
import type { ProviderRetries } from "./provider-retries.js";
import type { Meter, Told } from "./usage-meter.js";

/**
 * Calls the default export of dialects/<name>.ts. That happens before an agent's process starts, and again for each
 * later session in it, unless the dialect has `forSession`. Every file in that folder is bundled as a dialect.
 */
export async function loadDialect(name: DialectName, launch: Launch): Promise<Dialect> {
  if (name === "generic") return {};
  const file: { default(launch: Launch): Promise<Dialect> } = await import(/* @vite-ignore */ `./dialects/${name}.js`);
  return file.default(launch);
}

export interface Launch {
  context: RunContext;
  /** Lasts as long as the process. */
  scope: Scope;
  /** What the process is about to get. */
  env: Environment;
  /** The user's own directory that the child's is a copy of, or else the child's. Absent on a worker. */
  original?: string;
  /** Whether the agent has to ask before it acts. False when everything would be approved. */
  mustAsk: boolean;
  /** All but looking would be denied. An agent that can be told so beforehand loses no turn to that. */
  readOnly?: boolean;
  restraints?: Restraints;
  /** The names of the tools that it gets from the MCP server `brood`. */
  ownTools: string[];
  /** What must still hold after the agent has compacted its context. */
  standing?: string;
  /** Whether other children may come to have sessions in the process. */
  mayShare?: boolean;
  /** Present if it runs in a sandbox, whose process is neither shared nor kept warm. */
  confine?: Confine;
}

/** What one ACP agent does differently from the others. An empty object is the plain protocol. */
export interface Dialect {
  args?: string[];
  env?: Record<string, string>;
  /** This dialect for another session in the same process, if it keeps anything of the process. */
  forSession?(launch: Launch): Dialect;
  /** Its stderr can hold prompts, so not even a crash is explained by it. */
  privateStderr?: boolean;
  /** How long a tool call may block before this agent gives up on it, less a margin, in milliseconds. */
  callLimit?: number;
  /** Other names for those of our tools whose own names it would not offer to its model. */
  aliases?: Aliases;
  /** The name of the tool that a permission request is for, if that is one of the MCP server `brood`. */
  ownTool?(call: Json, request: acp.RequestPermissionRequest): string | undefined;
  /** The call as rules and people are to see it, where the agent describes it badly. */
  correctCall?(call: Json, request: acp.RequestPermissionRequest): Json;
  /** Whether a launch that failed with this on stderr, or a `session/new` with this error, is worth trying again. */
  isTransient?(stderr: string): boolean;
  /** What its first process creates. Any other starts only when that one has answered. */
  database?: { folder: string; exists: boolean };
  /** What it is told that we can do, in `initialize`. */
  clientCapabilities?: acp.ClientCapabilities;
  /** The only modes that a person may choose, the usual one first. In another, the agent would get past the policy. */
  modes?: string[];
  /** The `_meta` of `session/new`, `resume` and `load`. */
  sessionMeta?: Json;
  /** A turn's tokens, if its reply does not tell them in the usual way. */
  tokensOf?(reply: Json): Told;
  /** The model that spent those tokens, if the reply names it. */
  modelOf?(reply: Json): string | undefined;
  /** The session's running totals, if they can be looked up. Resolves with nothing if that fails. */
  totalsOf?(session: string): Promise<Told | undefined>;
  /**
   * Readies a session, before its first prompt and after a change of mode. Throws a RunFailure if it cannot.
   * `notificationCount` counts the agent's notifications so far.
   */
  prepare?(session: OpenedSession, agent: acp.ClientContext, notificationCount: () => number): Promise<void>;
  /** Looks out for the provider's failures during one turn. */
  watch?(turn: WatchedTurn): Watch;
}

export interface OpenedSession {
  id: string;
  agent: acp.InitializeResponse;
  /** The answer to `session/new`, `resume` or `load`. */
  response: unknown;
}

export interface WatchedTurn {
  turn: Turn;
  session: string;
  sentAt: number;
  retries: ProviderRetries;
  meter: Meter;
  /** Names the model that has answered, where the session knows only an alias. Call it before the meter. */
  answeredBy(model: string): void;
  askUser: AskUser;
}

/** Called only while the turn is unsettled, except `isErrorText` and `revise`. Nothing here may throw. */
export interface Watch {
  onStderr?(line: string): void;
  onNotification?(method: string, params: Json): void;
  /** Whether an update only repeats an error as if the model had said it. It is no progress, and is not recorded. */
  isErrorText?(update: Json): boolean;
  /** The update as it is to be recorded. All else that the agent sends waits for a promise. */
  revise?(update: Json): Json | Promise<Json>;
  /** The failure that the prompt's reply stands for, where the dialect knows better than the protocol. */
  onReply?(reply: Json): Failure | undefined;
}
