// The build replaces this module with its value.
import { readdirSync } from "node:fs";

const GROUPS = {
  "From a plan to a pull request:": "init work status pr",
  "Start other work:": "plan run map chat demo",
  "Watch it:": "ps wait logs show jobs ui",
  "Steer it:": "send cancel retry promote",
  "Answer its requests:": "requests approve deny answer revoke",
  "Land its changes:": "diff merge drop rebase prune",
  "Look back:": "usage search events inbox tasks",
  "Set up:": "agents doctor trust completion daemon",
  "Serve other programs:": "mcp acp worker",
};
const files = readdirSync(new URL("commands", import.meta.url)).map((file) => file.replace(/\..*/, ""));

/** The heading that the help lists each command under. One that has none comes last. */
export const HEADINGS = Object.fromEntries(
  Object.entries(GROUPS).flatMap(([heading, names]) => names.split(" ").map((name) => [name, heading])),
);

/** The files of commands/, in the order of the help. Each exports its commands and nothing else. */
export const COMMANDS = [...new Set([...Object.keys(HEADINGS), ...files])];
