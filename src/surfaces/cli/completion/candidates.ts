import { Argument, type Command, type Option } from "commander";
import { agents, type Candidate, children, jobs, requests } from "./names.js";

/** What can take the place of the last word, or undefined where that is free text or a path. */
export async function candidatesFor(program: Command, words: string[]): Promise<Candidate[] | undefined> {
  // Bash splits `--job=a` in three, and the other shells leave it whole.
  const split = words.filter((word) => word !== "=").flatMap((word) => /^(--[^=]+)=(.*)/.exec(word)?.slice(1) ?? word);
  const typed = split.pop() ?? "";
  if (/^[<>]+$/.test(split.at(-1) ?? "")) return undefined;
  const { command, slot } = placeAfter(program, split);
  const help = command.createHelp();
  let candidates: Candidate[] | undefined;
  if (typed.startsWith("-")) {
    candidates = help.visibleOptions(command).map(({ long = "", description }) => ({ word: long, about: description }));
  } else if (slot) {
    candidates = slot.argChoices?.map((word) => ({ word })) ?? (await namesFor(slot)?.(typed).catch(() => []));
  } else {
    candidates = help
      .visibleCommands(command)
      .map((each) => ({ word: each.name(), about: help.subcommandDescription(each) }));
  }
  return candidates?.filter(({ word }) => word.startsWith(typed));
}

/** The command that these words name, and the argument or option that the next one is for. */
function placeAfter(program: Command, words: string[]): { command: Command; slot?: Argument | Option } {
  let command = program;
  let given = 0;
  let open: Option | undefined;
  for (const word of words) {
    const named = command.commands.find((each) => each.name() === word);
    if (open) open = undefined;
    else if (named) command = named;
    else if (!word.startsWith("-")) given++;
    else open = command.options.find(({ required, long, short }) => required && (word === long || word === short));
  }
  return { command, slot: open ?? command.registeredArguments.find(({ variadic }, at) => at === given || variadic) };
}

/** Goes by what the help calls it, so a new command or option that takes a name needs no entry. */
function namesFor(slot: Argument | Option): ((typed: string) => Promise<Candidate[]>) | undefined {
  const usage = slot instanceof Argument ? `<${slot.name()}>` : slot.flags;
  if (usage.includes("<id>")) return children;
  if (usage.includes("<request>")) return requests;
  if (usage.includes("--job")) return jobs;
  return /--agent|<agent/.test(usage) ? agents : undefined;
}
