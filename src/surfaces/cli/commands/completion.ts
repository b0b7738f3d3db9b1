import { Argument } from "commander";
import { oneLine } from "../../../failures/printable.js";
import { BroodCommand } from "../command.js";
import { candidatesFor } from "../completion.js";
import { print } from "../output.js";

const SHELLS = ["bash", "zsh", "fish"];

/** The last line of an answer, in Cobra's protocol, which the library's scripts speak. */
const DIRECTIVES = { files: ":0", noFiles: ":4" };

/** The library's script for bash evaluates the line, so a Tab after `> notes.md` would empty that file. */
const BASH = `_brood() {
  local word
  COMPREPLY=()
  while IFS=$'\\t' read -r word _; do
    case $word in
      ${DIRECTIVES.files}) ;;
      ${DIRECTIVES.noFiles}) compopt +o default 2>/dev/null ;;
      *) COMPREPLY+=("$word") ;;
    esac
  done <<< "$(brood completion complete -- "\${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2" 2>/dev/null)"
}
complete -o default -F _brood brood`;

/** What the scripts run at each Tab, with the words up to the cursor. */
const completeCommand = new BroodCommand("complete").argument("[words...]").action(answerShell);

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

async function printScript(shell: string): Promise<void> {
  if (shell === "bash") return print(BASH);
  (await import("@bomb.sh/tab")).script(shell, "brood", "brood completion");
}

async function answerShell(words: string[]): Promise<void> {
  const candidates = await candidatesFor(completionCommand.parent ?? completionCommand, words);
  const lines = candidates?.map(({ word, about }) => (about ? `${word}\t${oneLine(about)}` : word));
  await print(lines ? [...lines, DIRECTIVES.noFiles].join("\n") : DIRECTIVES.files);
}
