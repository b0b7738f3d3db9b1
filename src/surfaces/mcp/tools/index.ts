import { frame } from "../../../frame.js";
import { BroodError, LONGEST_TIMER } from "../../../lifecycle/index.js";
import type { Api, Taken } from "../../../supervisor/api.js";
import { askUser } from "./ask-user.js";
import { endTask } from "./end-task.js";
import { cancelAgent, listAgents, readTranscript, sendMessage } from "./manage-agents.js";
import { mergeAgents } from "./merge-agents.js";
import { spawnAgent } from "./spawn-agent.js";
import { taskClaim, taskCreate, taskList, taskUpdate } from "./team-tasks.js";
import { argumentsOf, type Definition, inputSchemaOf, type Tool, type ToolCall, type ToolOptions } from "./tool.js";
import { waitAgents } from "./wait-agents.js";
import { tellPendingRequests } from "./waiting.js";

export type { Tool };

const DEFINITIONS = {
  spawn_agent: spawnAgent,
  wait_agents: waitAgents,
  send_message: sendMessage,
  list_agents: listAgents,
  read_transcript: readTranscript,
  cancel_agent: cancelAgent,
};

const IN_A_TEAM = { task_create: taskCreate, task_claim: taskClaim, task_update: taskUpdate, task_list: taskList };

const ASKING = { ask_user: askUser };
const ENDING = { end_task: endTask };
const MERGING = { merge_agents: mergeAgents };

export type Tools = Record<keyof typeof DEFINITIONS, Tool> &
  Partial<Record<keyof (typeof IN_A_TEAM & typeof ASKING & typeof MERGING & typeof ENDING), Tool>>;

export const TOOL_NAMES = Object.keys({ ...DEFINITIONS, ...IN_A_TEAM, ...ASKING, ...MERGING, ...ENDING });

/** Most MCP clients give up after 60 s. */
export const USUAL_CALL_LIMIT = 50_000;

/** The tools with which a model delegates, acting as whoever `api` acts as. */
export function delegationTools(api: Api, options: ToolOptions): Tools {
  const { sets = new Set(["delegation"]) } = options.self ?? {};
  const offered: Record<string, Definition> = {
    ...((sets.has("delegation") || sets.has("team")) && DEFINITIONS),
    ...(sets.has("team") && IN_A_TEAM),
    ...(sets.has("questions") && ASKING),
    ...(sets.has("merging") && MERGING),
    ...(sets.has("ending") && ENDING),
  };
  const tools = Object.entries(offered).map(([name, definition]) => [name, toolOf(name, definition, api, options)]);
  return Object.fromEntries(tools);
}

/** The user's setting holds, but never beyond what the agent is known to put up with. */
export function callLimitOf(setting: number | undefined, ofAgent?: number): number {
  return Math.min(setting ?? ofAgent ?? USUAL_CALL_LIMIT, ofAgent ?? LONGEST_TIMER);
}

function toolOf(name: string, definition: Definition, api: Api, options: ToolOptions): Tool {
  return {
    description: definition.describe(options),
    inputSchema: inputSchemaOf(definition),
    async execute(args, { abortSignal, signal = abortSignal } = {}) {
      const leases: number[] = [];
      const keep = <Value>({ value, lease }: Taken<Value>): Value => {
        if (lease !== undefined) leases.push(lease);
        return value;
      };
      const call: ToolCall = { ...options, api, signal, keep };
      const finish = async (text: string): Promise<string> => {
        const pending = await tellPendingRequests(call);
        const unread = options.outside ? keep(await api.inbox({ inbox: options.inbox }, signal)) : [];
        signal?.throwIfAborted();
        for (const lease of leases.splice(0)) await api.acknowledge({ lease });
        return [text, ...unread.map(frame), ...pending].join("\n\n");
      };
      try {
        return await finish(await definition.run(argumentsOf(name, definition, args), call));
      } catch (error) {
        for (const lease of leases.splice(0)) await api.acknowledge({ lease, received: false });
        if (!(error instanceof BroodError) || error.code === "unavailable") throw error;
        throw new BroodError(error.code, await finish(error.message));
      }
    },
  };
}
