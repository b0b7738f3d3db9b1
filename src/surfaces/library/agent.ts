import type { FunctionTurn, Work } from "../../agents/function/session.js";
import { BroodError } from "../../lifecycle/index.js";
import type { HostedFunction } from "../../supervisor/open-session.js";
import type { Tools } from "../mcp/tools/index.js";
import { type Spawn, spawnOn } from "./handle.js";

export interface AgentTurn extends FunctionTurn {
  /** Starts a child of this one. A report that this turn does not wait for arrives in a later turn. */
  spawn: Spawn;
  /** The delegation tools, for this turn's model. */
  tools(): Tools;
}

export interface Agent {
  /** Called once for each turn. To throw is to fail the run. */
  readonly run: (turn: AgentTurn) => Work;
}

/** Makes an agent of an async function or an async generator. What it says last is its report. */
export function defineAgent(run: Agent["run"]): Agent {
  if (typeof run !== "function") throw new BroodError("usage", "defineAgent takes an async function or generator.");
  return { run };
}

export function hosted({ run }: Agent): HostedFunction {
  return (turn, api, tools) => run({ ...turn, spawn: spawnOn(api), tools: tools as () => Tools });
}
