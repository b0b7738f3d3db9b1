import { Command, CommanderError } from "commander";
import { BroodError, messageOf } from "../../lifecycle/failures/errors.js";
import { printable } from "../../lifecycle/failures/printable.js";
import { version } from "../../package.js";
import { EXIT_CODES, exitCodeOfError } from "./exit-codes.js";
import { examples } from "./options.js";
import { ReaderGone, stderr, tell } from "./output.js";
import { suggestCommand, withFlagNames, withQuotingAdvice } from "./usage-hints.js";

/** In the order of the help. */
const commands: Record<string, () => Promise<(program: Command) => void>> = {
  run: async () => (await import("./commands/run.js")).addRun,
  chat: async () => (await import("./commands/chat.js")).addChat,
  map: async () => (await import("./commands/map.js")).addMap,
  wait: async () => (await import("./commands/wait.js")).addWait,
  send: async () => (await import("./commands/send.js")).addSend,
  cancel: async () => (await import("./commands/cancel.js")).addCancel,
  promote: async () => (await import("./commands/promote.js")).addPromote,
  ps: async () => (await import("./commands/ps.js")).addPs,
  show: async () => (await import("./commands/show.js")).addShow,
  logs: async () => (await import("./commands/logs.js")).addLogs,
  ui: async () => (await import("./commands/ui.js")).addUi,
  inbox: async () => (await import("./commands/inbox.js")).addInbox,
  diff: async () => (await import("./commands/diff.js")).addDiff,
  merge: async () => (await import("./commands/merge.js")).addMerge,
  prune: async () => (await import("./commands/prune.js")).addPrune,
  approve: async () => (await import("./commands/approve.js")).addApproveAndDeny,
  agents: async () => (await import("./commands/agents.js")).addAgents,
  doctor: async () => (await import("./commands/doctor.js")).addDoctor,
  tasks: async () => (await import("./commands/tasks.js")).addTasks,
  trust: async () => (await import("./commands/trust.js")).addTrust,
  mcp: async () => (await import("./commands/mcp.js")).addMcp,
  acp: async () => (await import("./commands/acp.js")).addAcp,
  worker: async () => (await import("./commands/worker.js")).addWorker,
  daemon: async () => (await import("./commands/daemon.js")).addDaemon,
  demo: async () => (await import("./commands/demo.js")).addDemo,
};

const program = new Command("brood")
  .description("Run coding agents as children: each run ends once, reports to its parent and leaves nothing behind.")
  .version(version())
  .enablePositionalOptions()
  .configureOutput({ outputError: (text, write) => write(withQuotingAdvice(text)) })
  .showHelpAfterError("Add --help to see how it is used.")
  .addHelpText("after", examples("brood demo", 'brood run "Why does the build fail?"'))
  .exitOverride();

// A failed write is reported to its own callback.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

main().catch((error: unknown) => {
  if (error instanceof ReaderGone) return;
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_CODES.usage;
    return;
  }
  process.exitCode = exitCodeOfError(error);
  const command = program.commands.find((each) => each.name() === process.argv[2]);
  tell(`${stderr.colors.red("error:")} ${printable(withFlagNames(messageOf(error), command))}`);
});

/** Loads only the command that is named. For anything else, such as help or a misspelling, it takes them all. */
async function main(): Promise<void> {
  const hint = suggestCommand(process.argv.slice(2));
  if (hint) throw new BroodError("usage", hint);
  const named = Object.entries(commands).filter(([name]) => name === process.argv[2]);
  for (const [, load] of named.length > 0 ? named : Object.entries(commands)) (await load())(program);
  await program.parseAsync();
}
