import type { Command } from "commander";
import { print } from "../output.js";
import { oneLine } from "../view/text.js";
import { candidatesFor } from "./candidates.js";

export const SHELLS = ["bash", "zsh", "fish"];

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

export async function printScript(shell: string): Promise<void> {
  if (shell === "bash") return print(BASH);
  (await import("@bomb.sh/tab")).script(shell, "brood", "brood completion");
}

export async function answerShell(program: Command, words: string[]): Promise<void> {
  const candidates = await candidatesFor(program, words);
  const lines = candidates?.map(({ word, about }) => (about ? `${word}\t${oneLine(about)}` : word));
  await print(lines ? [...lines, DIRECTIVES.noFiles].join("\n") : DIRECTIVES.files);
}
