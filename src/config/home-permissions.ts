import { chmodSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { codeOf } from "../failures/errors.js";
import { makeHome } from "./home.js";

const OUR_NAMES =
  /^(?:\.gitignore|\.DS_Store|config\.json|agents|brood\.db.*|lock|daemon|processes|trusted|hosts|maps|worktrees|results|workers|tethered|sockets|sign-ins|unprotected)$/;
const OTHERS = 0o077;
const ANYONE_WRITES = 0o002;
const STICKY = 0o1000;

/**
 * Makes a home, or closes it to other users. A folder that holds other things, or is another user's, keeps its mode:
 * what we put into it is private by itself. Unless anyone can write to it, and so could plant settings.
 */
export function makeHomePrivate(home: string): void {
  makeHome(home);
  const { mode, uid } = statSync(home);
  if ((mode & OTHERS) === 0) return;
  const isOurs =
    uid === process.getuid?.() && !(mode & STICKY) && readdirSync(home).every((name) => OUR_NAMES.test(name));
  if (isOurs) chmodSync(home, mode & 0o700);
  else if (mode & ANYONE_WRITES) throw new Error("every user can write to it");
}

/**
 * Gives the path of a file that is the owner's alone if it is new. SQLite would heed the umask, and gives its side files
 * the same mode. One that exists is never opened here, since closing it would drop this process's locks on it.
 */
export function privateFile(path: string): string {
  try {
    writeFileSync(path, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
  return path;
}
