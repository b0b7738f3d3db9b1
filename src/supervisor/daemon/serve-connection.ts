import type { Socket } from "node:net";
import { BroodError } from "../../failures/errors.js";
import { Pacer } from "../../lifecycle/index.js";
import { version } from "../../package.js";
import type { Api } from "../api.js";
import type { Identity } from "../caller.js";
import { type Call, type Opening, receive, send, type ToDaemon, toWire } from "./wire.js";

export interface Client {
  api: Api;
  leave(): void;
}

/** What a connection may ask of the daemon. What one of these throws is the client's answer. */
interface Served {
  readonly tethered: boolean;
  /** Undefined when the daemon is on its way out: the client then starts the next one. */
  admit(identity: Identity): Client | undefined;
  dashboard(identity: Identity): Promise<string>;
  stop(): void;
  /** Stops if it is idle, and says whether it was. */
  retire(): boolean;
}

/** Read once: an upgrade replaces the package under a daemon that is running. */
const ownVersion = version();

/** Serves one connection as one client, who leaves when it ends, however it ends. */
export function serveConnection(socket: Socket, daemon: Served): void {
  const inFlight = new Map<number, AbortController>();
  const pacer = new Pacer();
  let client: (Client & { identity: Identity }) | undefined;

  function open(opening: Opening): void {
    if (opening.type === "join" && opening.version === ownVersion) {
      const identity = { env: opening.env, cwd: opening.cwd };
      const admitted = daemon.admit(identity);
      if (!admitted) return void socket.destroy();
      client = { ...admitted, identity };
    }
    if (opening.type === "stop") daemon.stop();
    const retiring = !client && (opening.type === "join" || opening.type === "retire") && daemon.retire();
    send(socket, { type: "hello", pid: process.pid, version: ownVersion, tethered: daemon.tethered, retiring });
  }

  async function answer({ api, identity }: NonNullable<typeof client>, { id, method, request }: Call): Promise<void> {
    const controller = new AbortController();
    inFlight.set(id, controller);
    try {
      const turn = pacer.turn();
      if (turn) await turn;
      // Each method validates its own request.
      const carryOut = method === "dashboard" ? () => daemon.dashboard(identity) : api[method as keyof Api];
      if (!carryOut) throw new BroodError("usage", `The daemon has no method "${method}".`);
      send(socket, { type: "result", id, value: await carryOut(request as never, controller.signal) });
    } catch (error) {
      send(socket, { type: "error", id, error: toWire(error) });
    } finally {
      inFlight.delete(id);
    }
  }

  function leave(): void {
    for (const controller of inFlight.values()) controller.abort();
    client?.leave();
    client = undefined;
  }

  socket.once("end", leave).once("close", leave);
  receive(socket, (message: ToDaemon) => {
    try {
      if (message.type === "abort") inFlight.get(message.id)?.abort();
      else if (message.type === "call" && client) void answer(client, message);
      else if (message.type !== "call" && !client) open(message);
      else socket.destroy();
    } catch (error) {
      send(socket, { type: "refusal", error: toWire(error) });
      socket.end();
    }
  });
}
