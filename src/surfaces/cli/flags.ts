import type { Command } from "commander";

/** The supervisor begins a complaint about a request with the field. A person knows that by the flag they typed. */
export function withFlagNames(message: string, command: Command | undefined): string {
  return message.replace(/^(?:each\.)?(\w+)(?:\[\d+\])?(?=: )/gm, (field: string, key: string) => {
    return command?.options.find((option) => option.attributeName() === key)?.long ?? field;
  });
}
