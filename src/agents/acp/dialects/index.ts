import type { DialectName } from "../../../config/agents.js";
import type { DialectFactory } from "../dialect.js";
import { claude } from "./claude/dialect.js";
import { codex } from "./codex/dialect.js";
import { gemini } from "./gemini/dialect.js";
import { opencode } from "./opencode/dialect.js";

const generic: DialectFactory = async () => ({});

export const DIALECTS: Record<DialectName, DialectFactory> = {
  generic,
  opencode,
  claude,
  codex,
  gemini,
};
