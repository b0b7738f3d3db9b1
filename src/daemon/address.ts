import { mkdtempSync, rmdirSync, symlinkSync, unlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

/** The smaller of Linux's and macOS's limits. Node cuts a longer path short without a word. */
const maxAddressBytes = 103;

/** The owner-only folder that holds the daemon's socket, lock and log. */
export function daemonFolder(home: string): string {
  return resolve(home, "daemon");
}

export function socketFile(home: string): string {
  return join(daemonFolder(home), "socket");
}

/** Lends `use` a path to the socket that is short enough to bind or connect to: if need be, through a passing link. */
export async function withAddress<Result>(home: string, use: (address: string) => Promise<Result>): Promise<Result> {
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

function fits(address: string): boolean {
  return Buffer.byteLength(address) <= maxAddressBytes;
}
