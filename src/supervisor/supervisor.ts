import type { McpServer } from "@agentclientprotocol/sdk";
import type { AgentPool } from "../agents/acp/lease-session.js";
import type { FunctionTurn, Work } from "../agents/function/session.js";
import type { Processes } from "../agents/process/processes.js";
import type { ToolServer } from "../agents/tool-server.js";
import type { Settings } from "../config/settings.js";
import type { Desk } from "../features/permissions/open-requests.js";
import type { TaskStore } from "../features/team/task-list.js";
import type { Environment } from "../lifecycle/driver.js";
import type { Lifecycle } from "../lifecycle/lifecycle.js";
import type { Tools } from "../surfaces/mcp/tools/index.js";
import type { Api } from "./api.js";

/** The parts of an open supervisor. */
export interface Supervisor {
  readonly home: string;
  readonly life: Lifecycle;
  readonly desk: Desk;
  readonly tasks: TaskStore;
  readonly processes: Processes;
  readonly pool: AgentPool;
  /** By child, for as long as they are connected. Their servers hold secrets, and are never stored. */
  readonly editors: Map<string, { mcpServers: McpServer[] }>;
  /** Where agents reach their tools. It listens from the first call on. */
  toolServer(): Promise<ToolServer>;
  readonly functions: ReadonlyMap<string, HostedFunction>;
  /** Read anew each time, so that an edit needs no restart and no agent's environment is ever stored. */
  settings(cwd: string, env: Environment): Settings;
}

/** `api` and `tools` act as the child, within this turn. */
export type HostedFunction = (turn: FunctionTurn, api: Api, tools: () => Tools) => Work;
