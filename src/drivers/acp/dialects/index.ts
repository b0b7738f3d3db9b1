import type { DialectName } from "../../../config/agents.js";
import type { DialectFactory } from "../dialect.js";
import { opencode } from "./opencode/dialect.js";

const generic: DialectFactory = async () => ({});

export const DIALECTS: Record<DialectName, DialectFactory> = {
  generic,
  opencode,
  claude: generic,
  codex: generic,
  gemini: generic,
};
