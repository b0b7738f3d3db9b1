import type { Command } from "commander";

const STARTS_ITSELF =
  "The daemon starts by itself, when a command needs it. `brood daemon stop` ends it, and its runs.";

/** What other tools call our commands. Commander suggests only by spelling. */
const KNOWN_AS: Record<string, string[]> = {
  ps: ["list", "ls", "status"],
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
  return message.replace(/^(?:each\.)?(\w+)(?:\[\d+\])?(?=: )/gm, (field: string, key: string) => {
    return command?.options.find((option) => option.attributeName() === key)?.long ?? field;
  });
}
