import type { DialectName } from "../../../config/agents.js";

/** What each agent is known never to tell, so that a budget for it is refused before anything starts. */
export const UNMEASURED: Record<DialectName, ("cost" | "tokens")[]> = {
  generic: [],
  opencode: [],
  claude: [],
  codex: ["cost"],
  gemini: ["cost"],
};
