import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { applyEdits, modify, parse } from "jsonc-parser";
import type { Launch } from "../dialect.js";
import { listAt } from "../json.js";
import { scratchFolder } from "../scratch-folder.js";

const FOLDER_PREFIX = "brood-opencode-";

/**
 * The user's OPENCODE_CONFIG_CONTENT, with a file of `instructions` that lasts as long as the process. OpenCode puts
 * that into every request of every session. The file of an agent above, which came with the environment, is left out.
 */
export function configWith(instructions: string | undefined, { env, scope }: Launch): Record<string, string> {
  const config = env.OPENCODE_CONFIG_CONTENT || "{}";
  const inherited = listAt(parse(config), "instructions");
  const files = inherited.filter((file) => !String(file).includes(`/${FOLDER_PREFIX}`));
  if (!instructions && files.length === inherited.length) return {};
  if (instructions) {
    const folder = scratchFolder(scope, FOLDER_PREFIX);
    const file = join(folder, "instructions.md");
    writeFileSync(file, instructions);
    files.push(file);
  }
  return { OPENCODE_CONFIG_CONTENT: applyEdits(config, modify(config, ["instructions"], files, {})) };
}
