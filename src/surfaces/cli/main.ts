import { CommanderError } from "commander";
import { BroodError, messageOf } from "../../lifecycle/failures/errors.js";
import { printable } from "../../lifecycle/failures/printable.js";
import { version } from "../../package.js";
import { BroodCommand } from "./command.js";
import { EXIT_CODES, exitCodeOfError } from "./exit-codes.js";
import { ReaderGone, stderr, tell } from "./output.js";
import { suggestCommand, withFlagNames } from "./usage-hints.js";

/** In the order of the help. Each module exports its commands and nothing else. */
const commands: Record<string, () => Promise<Record<string, BroodCommand>>> = {
  run: () => import("./commands/run.js"),
  chat: () => import("./commands/chat.js"),
  map: () => import("./commands/map.js"),
  wait: () => import("./commands/wait.js"),
  send: () => import("./commands/send.js"),
  cancel: () => import("./commands/cancel.js"),
  promote: () => import("./commands/promote.js"),
  ps: () => import("./commands/ps.js"),
  show: () => import("./commands/show.js"),
  logs: () => import("./commands/logs.js"),
  ui: () => import("./commands/ui.js"),
  inbox: () => import("./commands/inbox.js"),
  diff: () => import("./commands/diff.js"),
  merge: () => import("./commands/merge.js"),
  prune: () => import("./commands/prune.js"),
  approve: () => import("./commands/approve.js"),
  agents: () => import("./commands/agents.js"),
  doctor: () => import("./commands/doctor.js"),
  tasks: () => import("./commands/tasks.js"),
  trust: () => import("./commands/trust.js"),
  mcp: () => import("./commands/mcp.js"),
  acp: () => import("./commands/acp.js"),
  worker: () => import("./commands/worker.js"),
  daemon: () => import("./commands/daemon.js"),
  demo: () => import("./commands/demo.js"),
};

const program = new BroodCommand("brood")
  .description("Run coding agents as children: each run ends once, reports to its parent and leaves nothing behind.")
  .version(version())
  .examples("brood demo", 'brood run "Why does the build fail?"');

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
  for (const [, load] of named.length > 0 ? named : Object.entries(commands)) {
    for (const command of Object.values(await load())) program.addCommand(command);
  }
  await program.parseAsync();
}
