import { randomBytes } from "node:crypto";
import { chmodSync, closeSync, mkdirSync, openSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import type { Scope } from "../../lifecycle/index.js";
import { type Core, perSupervisor } from "../feature.js";

/**
 * The path of a new socket, to stand in for the daemon's in a sandbox. Whoever connects is that child, in the run
 * that it then has. It listens from now until the scope is released.
 */
export function socketFor(core: Core, child: string, scope: Pick<Scope, "defer">): string {
  const { folder, shortcut } = socketFolder(core);
  const name = `${child}-${randomBytes(4).toString("hex")}`;
  const connections = new Set<Socket>();
  const server = createServer((socket: Socket) => {
    connections.add(socket.once("close", () => connections.delete(socket)));
    core.serveAs(child, socket);
  });
  // With no descriptor left, one connection is lost, and the server goes on.
  server.on("error", (error: Error) => process.emitWarning(error));
  // Only in a cluster's worker would it be bound later, were it not exclusive.
  server.listen({ path: join(shortcut, name), exclusive: true });
  scope.defer(() => {
    server.close();
    for (const socket of connections) socket.destroy();
  });
  chmodSync(join(folder, name), 0o600);
  return join(folder, name);
}

/** Emptied of what a supervisor that died has left. The `shortcut` to it fits in an address, however long the home is. */
const socketFolder = perSupervisor(({ home, scope }) => {
  const folder = join(home, "sockets");
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  remove();
  mkdirSync(folder, { mode: 0o700 });
  const descriptor = openSync(folder, "r");
  scope.defer(() => closeSync(descriptor));
  scope.defer(remove);
  return { folder, shortcut: `/proc/self/fd/${descriptor}` };
});
