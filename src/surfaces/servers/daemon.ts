// The daemon's process: `node daemon.js HOME`, as daemon/launch.ts starts it.
import { loadServers } from "./load.js";

const { runDaemon } = await loadServers().daemon();
await runDaemon(process.argv[2] ?? "");
process.exit();
