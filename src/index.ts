export type { Yield } from "./drivers/function/session.js";
export { BroodError } from "./failures/errors.js";
export type { Failure } from "./failures/failure.js";
export { type Agent, type AgentTurn, defineAgent } from "./library/agent.js";
export type { Brood } from "./library/brood.js";
export type { Handle, SpawnOptions } from "./library/handle.js";
export { connect, openSupervisor, type SupervisorOptions } from "./library/open.js";
export type { AgentMessage, Child, Message, Report, Usage } from "./lifecycle/records.js";
export type { Tool, Tools } from "./tools/tools.js";
