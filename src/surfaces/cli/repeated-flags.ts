import type { Command, Option } from "commander";
import { stderr, tell } from "./output.js";

const ADVICE: Record<string, string> = {
  agent: "To try another agent when one fails, use --fallback. To start many children, use `brood map`.",
  model: "To try another model when one fails, use --fallback AGENT:MODEL.",
  check: "To run several commands, join them with && in one.",
};

/** Warns, once, if a flag that takes one value is given different ones. Call it after the option has been added. */
export function warnIfRepeated(command: Command, option: Option): void {
  const given = new Set<unknown>();
  command.on(`option:${option.name()}`, (value: unknown) => {
    const collects = Array.isArray(command.getOptionValue(option.attributeName()));
    if (collects || given.has(value) || given.add(value).size !== 2) return;
    const warning = `${option.long} was given more than once, and only the last counts. ${ADVICE[option.name()] ?? ""}`;
    tell(`${stderr.colors.yellow("warning:")} ${warning.trim()}`);
  });
}
