import { Argument } from "commander";
import { BroodCommand } from "../command.js";
import { answerShell, printScript, SHELLS } from "../completion/shells.js";

/** What the scripts run at each Tab, with the words up to the cursor. */
const completeCommand = new BroodCommand("complete")
  .argument("[words...]")
  .action((words: string[]): Promise<void> => answerShell(completionCommand.parent ?? completionCommand, words));

export const completionCommand = new BroodCommand("completion", "print a shell's script for completing with Tab")
  .description("Print the script that completes commands, options, and the names of children, jobs and agents.")
  .addArgument(new Argument("<shell>").choices(SHELLS))
  .addCommand(completeCommand, { hidden: true })
  .examples(
    'eval "$(brood completion bash)"   # in ~/.bashrc',
    'eval "$(brood completion zsh)"    # in ~/.zshrc, after compinit',
    "brood completion fish | source    # in ~/.config/fish/config.fish",
  )
  .action(printScript);
