import type { Command, Option } from "commander";

const ADVICE: Record<string, string> = {
  agent: "To try another agent when one fails, use --fallback. To start many children, use `brood map`.",
  model: "To try another model when one fails, use --fallback AGENT:MODEL.",
  check: "To run several commands, join them with && in one.",
  "merge-check": "To run several commands, join them with && in one.",
};
const STARTS_ITSELF =
  "The daemon starts by itself, when a command needs it. `brood daemon stop` ends it, and its runs.";

/** What other tools call our commands. Commander suggests only by spelling. */
const KNOWN_AS: Record<string, string[]> = {
  ps: ["list", "ls"],
  cancel: ["stop", "kill", "abort"],
  run: ["start", "spawn", "exec", "new"],
  send: ["resume", "continue"],
  prune: ["rm", "clean", "delete"],
  ui: ["dashboard", "web"],
};

/** What to tell someone whose first words are no command, if it is clear what they meant. */
export function suggestCommand([first = "", second]: string[]): string | undefined {
  if (first === "daemon" && (second === "start" || second === "restart")) return STARTS_ITSELF;
  if (!first.startsWith("-") && /\S\s+\S/.test(first)) return 'A prompt needs a command: brood run "…".';
  const meant = Object.keys(KNOWN_AS).find((command) => KNOWN_AS[command]?.includes(first));
  return meant && `unknown command '${first}'. Did you mean ${meant}?`;
}

/** Commander's error, and its likely cause. */
export function withQuotingAdvice(message: string): string {
  if (/too many arguments for '(?:answer|deny)'/.test(message)) return `${message}Put your words in quotes.\n`;
  return /too many arguments for '(?:run|send)'/.test(message) ? `${message}Put the prompt in quotes.\n` : message;
}

/** The supervisor begins an error with the request's field. This puts the flag that was typed in its place. */
export function withFlagNames(message: string, command: Command | undefined): string {
  const flagOf = (key: string) => command?.options.find((option) => option.attributeName() === key)?.long;
  return message.replace(/^(?:each\.)?(\w+)(?:\[\d+\])?(?=: )/gm, (field, key) => flagOf(key) ?? field);
}

/** Refuses a flag that takes one value and is given different ones. Call it after the option has been added. */
export function refuseIfRepeated(command: Command, option: Option): void {
  const given = new Set<unknown>();
  command.on(`option:${option.name()}`, (value: unknown) => {
    const collects = Array.isArray(command.getOptionValue(option.attributeName()));
    if (collects || given.add(value).size === 1) return;
    const advice = ADVICE[option.name()] ?? "Give it once.";
    command.error(`error: ${option.long} takes one value, and was given more than once. ${advice}`);
  });
}
