import type { WorkerCommand } from "../../../agents/remote/worker/main.js";
import { loadServers } from "../../servers/load.js";
import { BroodCommand } from "../command.js";
import { count } from "../options.js";
import { tell } from "../output.js";

export const workerCommand = new BroodCommand("worker", "run other machines' children here")
  .description("Run the children that were started with --remote, with this machine's agents. SIGTERM drains it.")
  .requiredOption("--queue <name>", "the Temporal queue to take them from")
  .option("--concurrency <count>", "how many at once", count, 4)
  .option("--listen <host[:port]>", "where supervisors reach it", "127.0.0.1")
  .option("--advertise <host>", "the name that they are given, if it is not that one")
  .examples("brood worker --queue builds --listen 0.0.0.0:7240")
  .action((options: WorkerCommand) => loadServers().worker(options, tell));
