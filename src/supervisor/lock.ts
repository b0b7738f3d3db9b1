import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { BroodError, messageOf } from "../failures/errors.js";
import { type Database, openDatabase } from "../store/sqlite.js";

export class HomeInUse extends BroodError {
  constructor(home: string) {
    super(
      "unavailable",
      `Another supervisor owns ${home}. Close the program that has it open, or choose another home. A daemon is reached with connect().`,
    );
  }
}

/**
 * Makes this process the home's one owner, until the function it returns is called or the process dies.
 * Node has no file locks, so this borrows SQLite's: a write transaction on an empty file, never committed.
 */
export function lockHome(home: string): () => void {
  let lock: Database | undefined;
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    chmodSync(home, 0o700);
    lock = openDatabase(join(home, "lock"));
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
  } catch (error) {
    lock?.close();
    if (/database is locked/.test(messageOf(error))) throw new HomeInUse(home);
    throw new BroodError(
      "unavailable",
      `Cannot use ${home} as a home: ${messageOf(error)}. Set BROOD_HOME to a folder that you can write to.`,
    );
  }
  return () => {
    lock.exec("ROLLBACK");
    lock.close();
  };
}
