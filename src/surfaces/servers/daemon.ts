// The daemon's process: `node daemon.js HOME`, as daemon/launch.ts starts it.
import { setFlagsFromString } from "node:v8";
import { loadServers } from "./load.js";

// On a machine with much memory, V8 would let a night's garbage grow to four times what is in use before it collects.
setFlagsFromString("--heap-growing-percent=20");

await loadServers().daemon(process.argv[2] ?? "");
process.exit();
