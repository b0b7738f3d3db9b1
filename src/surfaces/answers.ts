import type { Request } from "../features/events/index.js";

/** The commands that answer a request. */
export function commandsFor({ id, kind }: Request): string {
  return kind === "question" ? `\`brood answer ${id} TEXT\`` : `\`brood approve ${id}\` or \`brood deny ${id}\``;
}

/** Options go by number, unless one of them is a number itself. */
export function numberedOptions({ options = [] }: Request): string[] {
  return options.some((option) => /^\s*\d+\s*$/.test(option)) ? [] : options;
}

/** The option with that number, or else the words as they are. */
export function answerMeant(request: Request, typed: string): string {
  return (/^\d+$/.test(typed) && numberedOptions(request)[Number(typed) - 1]) || typed;
}
