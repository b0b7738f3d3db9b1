import { realpathSync } from "node:fs";
import { join } from "node:path";
import { BroodError, messageOf } from "../failures/errors.js";
import { type Database, openDatabase } from "../store/sqlite.js";
import { makeHome } from "./home.js";
import { makeHomePrivate, privateFile } from "./home-permissions.js";

/** SQLite opens no file whose real path is over 504 bytes. */
const LONGEST_PATH = 480;

export class HomeInUse extends BroodError {
  constructor(home: string) {
    super(
      "unavailable",
      `Another supervisor owns ${home}. Close the program that has it open, or choose another home. ` +
        "Programs share a home, with each other and with `brood`, if they use connect() in place of openSupervisor().",
    );
  }
}

/**
 * Makes this process the home's one owner, until the function it returns is called or the process dies.
 * Node has no file locks, so this borrows SQLite's: a write transaction on an empty file, never committed.
 * A daemon and a worker lock a folder of their own in the same way, `within` the home.
 */
export function lockHome(home: string, within: string = home): () => void {
  let lock: Database | undefined;
  try {
    makeHome(within);
    makeHomePrivate(home);
    if (Buffer.byteLength(realpathSync(home)) > LONGEST_PATH) throw new Error(`its path is over ${LONGEST_PATH} bytes`);
    lock = openDatabase(privateFile(join(home, "lock")));
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
  } catch (error) {
    lock?.close();
    if (/database is locked/.test(messageOf(error))) throw new HomeInUse(home);
    const advice = "Set BROOD_HOME to a folder of your own that you can write to.";
    throw new BroodError("unavailable", `Cannot use ${home} as a home: ${messageOf(error)}. ${advice}`);
  }
  return () => {
    lock.exec("ROLLBACK");
    lock.close();
  };
}
