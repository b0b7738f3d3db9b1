import { InvalidArgumentError } from "commander";

/** For an option that may be given several times. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function amount(typed: string): number {
  if (/^\$?(\d+\.?\d*|\.\d+)$/.test(typed)) return Number(typed.replace("$", ""));
  throw new InvalidArgumentError("Expected a plain number, such as 5 or 0.50.");
}

export function count(typed: string): number {
  if (/^\d+$/.test(typed)) return Number(typed);
  throw new InvalidArgumentError("Expected a whole number, in digits alone.");
}
