import { builtFile } from "../package.js";
import { SCRIPT_VARIABLE, type Script } from "./script.js";

export type { Script, Step } from "./script.js";

/** An entry for the `agents` setting: a real ACP process that plays `script` and needs no model. */
export function scriptedAgent(script: Script): {
  command: string[];
  dialect: "generic" | "opencode";
  env: Record<string, string>;
} {
  return {
    command: [process.execPath, builtFile("testing/main.js")],
    dialect: script.dialect ?? "generic",
    env: { [SCRIPT_VARIABLE]: JSON.stringify(script) },
  };
}
