import { Command, CommanderError } from "commander";
import { messageOf } from "../failures/errors.js";
import { printable } from "../failures/printable.js";
import { version } from "../package.js";
import { addAcp } from "./commands/acp.js";
import { addAgents } from "./commands/agents.js";
import { addApproveAndDeny } from "./commands/approve.js";
import { addCancel } from "./commands/cancel.js";
import { addChat } from "./commands/chat.js";
import { addDaemon } from "./commands/daemon.js";
import { addDemo } from "./commands/demo.js";
import { addDiff } from "./commands/diff.js";
import { addDoctor } from "./commands/doctor.js";
import { addInbox } from "./commands/inbox.js";
import { addLogs } from "./commands/logs.js";
import { addMap } from "./commands/map.js";
import { addMcp } from "./commands/mcp.js";
import { addMerge } from "./commands/merge.js";
import { addPromote } from "./commands/promote.js";
import { addPrune } from "./commands/prune.js";
import { addPs } from "./commands/ps.js";
import { addRun } from "./commands/run.js";
import { addSend } from "./commands/send.js";
import { addShow } from "./commands/show.js";
import { addTasks } from "./commands/tasks.js";
import { addTrust } from "./commands/trust.js";
import { addUi } from "./commands/ui.js";
import { addWait } from "./commands/wait.js";
import { addWorker } from "./commands/worker.js";
import { exitCodeOfError, exitCodes } from "./exit-codes.js";
import { examples } from "./options.js";
import { ReaderGone, stderr, tell } from "./output.js";

const commands = [
  addRun,
  addChat,
  addMap,
  addWait,
  addSend,
  addCancel,
  addPromote,
  addPs,
  addShow,
  addLogs,
  addUi,
  addInbox,
  addDiff,
  addMerge,
  addPrune,
  addApproveAndDeny,
  addAgents,
  addDoctor,
  addTasks,
  addTrust,
  addMcp,
  addAcp,
  addWorker,
  addDaemon,
  addDemo,
];

const program = new Command("brood")
  .description("Run coding agents as children: each run ends once, reports to its parent and leaves nothing behind.")
  .version(version())
  .enablePositionalOptions()
  .showHelpAfterError("Add --help to see how it is used.")
  .addHelpText("after", examples("brood demo", 'brood run "Why does the build fail?"'))
  .exitOverride();
for (const add of commands) add(program);

// A failed write is reported to its own callback.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

program.parseAsync().catch((error: unknown) => {
  if (error instanceof ReaderGone) return;
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : exitCodes.usage;
    return;
  }
  process.exitCode = exitCodeOfError(error);
  tell(`${stderr.colors.red("error:")} ${printable(messageOf(error))}`);
});
