import { systemTable } from "./find-members.js";
import type { Identity } from "./table.js";

/** A name for a process that no other has had or will have. It is safe in a file's name, and holds no dot. */
export function keyOf({ pid, started }: Identity): string {
  return `${pid}_${started}_${systemTable.boot()}`;
}

export function isRunning(key: string): boolean {
  const pid = Number.parseInt(key, 10);
  return pid > 0 && systemTable.read([pid]).some((row) => !row.zombie && keyOf(row) === key);
}
