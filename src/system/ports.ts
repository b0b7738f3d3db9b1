import { randomInt } from "node:crypto";
import { createServer } from "node:net";
import { BroodError, type Scope } from "../lifecycle/index.js";

/** How many ports in a row an owner gets. */
const BLOCK = 10;
/** Above the usual servers' ports, and below those that the system gives to outgoing connections. */
const [FIRST, BLOCKS] = [20_000, 1200];

const leases = new Map<string, { port: Promise<number>; users: number }>();
const taken = new Set<number>();

/** The first of ten free ports, which are this owner's alone until every scope that asked for them is released. */
export function leasePorts(owner: string, scope: Scope): Promise<number> {
  const lease = leases.get(owner) ?? { port: takeFreeBlock(), users: 0 };
  leases.set(owner, lease);
  lease.users++;
  scope.defer(async () => {
    if (--lease.users > 0) return;
    leases.delete(owner);
    taken.delete(await lease.port.catch(() => 0));
  });
  return lease.port;
}

/** The search starts anywhere, so that two supervisors seldom choose a block before either listens on it. */
async function takeFreeBlock(): Promise<number> {
  const start = randomInt(BLOCKS);
  for (let step = 0; step < BLOCKS; step++) {
    const first = FIRST + ((start + step) % BLOCKS) * BLOCK;
    if (taken.has(first)) continue;
    taken.add(first);
    const found = await Promise.all(Array.from({ length: BLOCK }, (_, at) => isFree(first + at)));
    if (found.every(Boolean)) return first;
    taken.delete(first);
  }
  throw new BroodError("unavailable", `No ${BLOCK} ports in a row are free from ${FIRST} on. End what listens there.`);
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().once("error", (error: NodeJS.ErrnoException) => resolve(error.code !== "EADDRINUSE"));
    server.listen({ port, host: "127.0.0.1", exclusive: true }, () => server.close(() => resolve(true)));
  });
}
