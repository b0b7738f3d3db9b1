import type { Dialect, Launch } from "../../dialect.js";
import { ASKING_SETTINGS, KEPT_MODES, leaveSelfApprovingMode, ownTool } from "./permissions.js";
import { RAW_MESSAGES, watchMessages } from "./watch.js";

/** Children delegate through broodkit, where they can be seen and cancelled. */
const SUBAGENT_TOOLS = ["Agent", "Task", "Workflow", "ListAgents", "SendMessage"];
/** These wait for a person to answer a question or to accept a plan. */
const DIALOGUE_TOOLS = ["AskUserQuestion", "EnterPlanMode"];

/** Claude retries its provider unseen, and streams an error as if the model had said it. */
export async function claude({ context, env, mustAsk }: Launch): Promise<Dialect> {
  const options = {
    disallowedTools: [...SUBAGENT_TOOLS, ...DIALOGUE_TOOLS],
    // Each would cost a request that nobody reads the answer to.
    promptSuggestions: false,
    ...(mustAsk && { settings: ASKING_SETTINGS, allowDangerouslySkipPermissions: false }),
  };
  return {
    sessionMeta: { claudeCode: { options, emitRawSDKMessages: RAW_MESSAGES } },
    // Without this, its own warnings are streamed as part of the answer.
    clientCapabilities: { session: { notices: {} } },
    callLimit: 540_000,
    ownTool,
    modes: KEPT_MODES,
    prepare: leaveSelfApprovingMode,
    watch: (turn) => watchMessages(turn, context.clock, env.TZ),
  };
}
