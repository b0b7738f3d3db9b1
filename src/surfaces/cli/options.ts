import { InvalidArgumentError, Option } from "commander";

export function fileOption(): Option {
  return new Option("-f, --file <file>", 'read the prompt from a file ("-" for stdin), or append that to the prompt');
}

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
