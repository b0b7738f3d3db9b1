import { Argument, type Command, type Option } from "commander";
import { ask } from "./daemon-link.js";

type Slot = Argument | Option;

interface Candidate {
  /** Never needs quoting, since no name or id does. */
  word: string;
  about?: string;
}

/** What can take the place of the last word, or undefined where that is free text or a path. */
export async function candidatesFor(program: Command, words: string[]): Promise<Candidate[] | undefined> {
  // Bash splits `--job=a` in three, and the other shells leave it whole.
  const split = words.filter((word) => word !== "=").flatMap((word) => /^(--[^=]+)=(.*)/.exec(word)?.slice(1) ?? word);
  const typed = split.pop() ?? "";
  if (/^[<>]+$/.test(split.at(-1) ?? "")) return undefined;
  const { command, slot } = placeAfter(program, split);
  return (await fitting(command, slot, typed))?.filter(({ word }) => word.startsWith(typed));
}

async function fitting(command: Command, slot: Slot | undefined, typed: string): Promise<Candidate[] | undefined> {
  const help = command.createHelp();
  if (typed.startsWith("-"))
    return help.visibleOptions(command).map(({ long = "", description }) => ({ word: long, about: description }));
  if (slot) return slot.argChoices?.map((word) => ({ word })) ?? namesFor(slot, typed).catch(() => []);
  return help.visibleCommands(command).map((each) => ({ word: each.name(), about: help.subcommandDescription(each) }));
}

/** The command that these words name, and the argument or option that the next one is for. */
function placeAfter(program: Command, words: string[]): { command: Command; slot?: Slot } {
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
async function namesFor(slot: Slot, typed: string): Promise<Candidate[] | undefined> {
  const usage = slot instanceof Argument ? `<${slot.name()}>` : slot.flags;
  if (usage.includes("<id>")) return children(typed);
  if (usage.includes("<request>")) return (await ask("requests", {})).map(({ id }) => ({ word: id }));
  if (usage.includes("--job"))
    return (await ask("jobs", {})).map(({ name, project }) => ({ word: name, about: project }));
  if (!/--agent|<agent/.test(usage)) return undefined;
  // A definition's file may call it anything.
  const plain = (await ask("agents", {})).agents.filter(({ name }) => /^[\p{L}\p{M}\p{N}_.-]+$/u.test(name));
  return plain.map(({ name, description }) => ({ word: name, about: description }));
}

/** Those of the last week, by name. A child goes by its id if it has no name of its own, or once that is being typed. */
async function children(typed: string): Promise<Candidate[]> {
  const { children } = await ask("list", { since: "7d" });
  const uses = new Map<string | undefined, number>();
  for (const { name } of children) uses.set(name, (uses.get(name) ?? 0) + 1);
  return children.map(({ id, name, state, task }) => ({
    word: name?.startsWith(typed) && uses.get(name) === 1 ? name : id,
    about: `${state}: ${task}`,
  }));
}
