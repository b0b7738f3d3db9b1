import { InvalidArgumentError, Option } from "commander";
import { BroodError } from "../../failures/errors.js";
import type { Child } from "../../records.js";
import type { Link } from "./daemon-link.js";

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

export interface JobOption {
  job?: string;
}

export function jobOption(): Option {
  return new Option("--job <name>", "that job's children, in place of ids");
}

/** The children that a command is about, each once. A mistyped id fails before anything is done. */
export async function chosenChildren(link: Link, ids: string[], { job }: JobOption): Promise<Child[]> {
  requireIdsOrJob(ids, { job });
  if (job !== undefined) return (await link.ask("job", { job })).children;
  const shown = await Promise.all(ids.map((id) => link.ask("show", { id })));
  return [...new Map(shown.map(({ child }) => [child.id, child])).values()];
}

export function requireIdsOrJob(ids: string[], { job }: JobOption): void {
  if (ids.length === 0 && job === undefined) throw new BroodError("usage", "Give a child's id or name, or --job NAME.");
  if (ids.length > 0 && job !== undefined) throw new BroodError("usage", "Give ids or --job, but not both.");
}
