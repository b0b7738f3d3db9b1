// The `brood` that is installed. It runs the bundle of main.ts.
import { join } from "node:path";
import { loadBundle } from "../../code-cache.js";
import { COMMANDS } from "./command-names.js";

const command = COMMANDS.find((name: string) => name === process.argv[2]) ?? "help";
loadBundle(join(__dirname, "command.cjs"), command, require);
