import { CommanderError } from "commander";
import { directoryDeleted } from "../../config/working-directory.js";
import { BroodError, codeOf, messageOf } from "../../failures/errors.js";
import { printable } from "../../failures/printable.js";
import { withSystemLimit } from "../../failures/system-limits.js";
import { version } from "../../package.js";
import { BroodCommand } from "./command.js";
import { COMMANDS, HEADINGS } from "./command-names.js";
import { EXIT_CODES, exitCodeOfError } from "./exit-codes.js";
import { ReaderGone, stderr, tell } from "./output.js";
import { suggestCommand, withFlagNames } from "./usage-hints.js";

const program = new BroodCommand("brood")
  .description(
    "Supervise coding agents. Give it a plan at night, and in the morning every task has landed or says why not.",
  )
  .version(version())
  .commandsGroup("Other commands:")
  .helpCommand("help [command]", "show a command's arguments and options")
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .examples("brood demo", "brood work plan.md", 'brood run "Why does the build fail?"');

// A failed write is reported to its own callback.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

main().catch((thrown: unknown) => {
  // Whatever resolves a relative path asks for the directory.
  const error = codeOf(thrown) === "ENOENT" && /uv_cwd/.test(messageOf(thrown)) ? directoryDeleted() : thrown;
  if (error instanceof ReaderGone) return;
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_CODES.usage;
    return;
  }
  process.exitCode = exitCodeOfError(error);
  const command = program.commands.find((each) => each.name() === process.argv[2]);
  tell(`${stderr.colors.red("error:")} ${printable(withFlagNames(withSystemLimit(messageOf(error)), command))}`);
});

/** Loads only the command that is named. For help, a misspelling or completion, it takes them all. */
async function main(): Promise<void> {
  const hint = suggestCommand(process.argv.slice(2));
  if (hint) throw new BroodError("usage", hint);
  const named = COMMANDS.filter((name) => name === process.argv[2] && name !== "completion");
  for (const name of named.length > 0 ? named : COMMANDS) {
    // The bundler takes in every file that this pattern matches.
    for (const command of Object.values<BroodCommand>(await import(`./commands/${name}.ts`)))
      program.addCommand(command.helpGroup(HEADINGS[name] ?? ""));
  }
  await program.parseAsync();
}
