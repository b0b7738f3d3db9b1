import type { Settings } from "../config/settings.js";
import type { FunctionTurn, Work } from "../drivers/function/session.js";
import type { Environment } from "../lifecycle/driver.js";
import type { Lifecycle } from "../lifecycle/lifecycle.js";
import type { Desk } from "../permissions/desk.js";
import type { Processes } from "../process/processes.js";
import type { Api } from "./api.js";

/** The parts of an open supervisor. */
export interface Supervisor {
  readonly home: string;
  readonly life: Lifecycle;
  readonly desk: Desk;
  readonly processes: Processes;
  readonly functions: ReadonlyMap<string, HostedFunction>;
  /** Read anew each time, so that an edit needs no restart and no agent's environment is ever stored. */
  settings(cwd: string, env: Environment): Settings;
}

/** `api` acts as the child, within this turn. */
export type HostedFunction = (turn: FunctionTurn, api: Api) => Work;
