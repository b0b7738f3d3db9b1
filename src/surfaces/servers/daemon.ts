// The daemon's process: `node daemon.js HOME`, as daemon/launch.ts starts it.
import { loadServers } from "./load.js";

await loadServers().daemon(process.argv[2] ?? "");
process.exit();
