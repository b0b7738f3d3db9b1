import { existsSync, mkdtempSync, rmdirSync, statSync, symlinkSync, unlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { BroodError } from "../../failures/errors.js";

/** The smaller of Linux's and macOS's limits. Node cuts a longer path short without a word. */
const MAX_ADDRESS_BYTES = 103;

/** Names the home, in the environment of every child of a tethered supervisor. There, no command starts a daemon. */
export const TETHERED = "BROOD_TETHERED";

/** The owner-only folder that holds the daemon's socket, lock and log. */
export function daemonFolder(home: string): string {
  return resolve(home, "daemon");
}

export function socketFile(home: string): string {
  return join(daemonFolder(home), "socket");
}

/** Lends `use` a path to the socket that is short enough to bind or connect to: if need be, through a passing link. */
export async function withAddress<Result>(home: string, use: (address: string) => Promise<Result>): Promise<Result> {
  requireOwn(daemonFolder(home));
  if (fits(socketFile(home))) return use(socketFile(home));
  const detour = mkdtempSync(join(fits(join(tmpdir(), "brood-XXXXXX/to/socket")) ? tmpdir() : "/tmp", "brood-"));
  const link = join(detour, "to");
  symlinkSync(daemonFolder(home), link);
  try {
    return await use(join(link, "socket"));
  } finally {
    unlinkSync(link);
    rmdirSync(detour);
  }
}

/** Whoever listens there is sent the caller's environment. */
function requireOwn(folder: string): void {
  if (!existsSync(folder) || statSync(folder).uid === process.getuid?.()) return;
  throw new BroodError("unavailable", `${folder} belongs to another user. Set BROOD_HOME to a folder of your own.`);
}

function fits(address: string): boolean {
  return Buffer.byteLength(address) <= MAX_ADDRESS_BYTES;
}
