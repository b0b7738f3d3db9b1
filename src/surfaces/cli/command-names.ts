// The build replaces this module with its value.
import { readdirSync } from "node:fs";

const FIRST =
  `run chat map jobs retry wait send cancel promote ps show logs search events ui inbox diff merge prune requests approve deny
  answer revoke agents doctor tasks trust mcp acp worker daemon demo`.split(/\s+/);
const files = readdirSync(new URL("commands", import.meta.url)).map((file) => file.replace(/\..*/, ""));

/** The files of commands/, in the order of the help. Each exports its commands and nothing else. */
export const COMMANDS = [...new Set([...FIRST, ...files])];
