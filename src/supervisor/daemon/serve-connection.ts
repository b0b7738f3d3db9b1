import type { Socket } from "node:net";
import { BroodError } from "../../lifecycle/failures/errors.js";
import { version } from "../../package.js";
import type { Identity, Visitor } from "../host.js";
import { type Method, requests } from "../requests.js";
import { type Call, type DaemonApi, type Opening, receive, send, type ToDaemon, toWire } from "./wire.js";

/** What a connection may ask of the daemon. */
export interface Door {
  readonly tethered: boolean;
  /** Undefined when the daemon is on its way out: the client then starts the next one. */
  admit(identity: Identity): Visitor | undefined;
  dashboard(identity: Identity): Promise<string>;
  stop(): void;
  /** Stops if it is idle, and says whether it was. */
  retire(): boolean;
}

/** Read once: an upgrade replaces the package under a daemon that is running. */
const ownVersion = version();

/** Serves one connection as one guest, who leaves when it ends, however it ends. */
export function serveConnection(socket: Socket, door: Door): void {
  const inFlight = new Map<number, AbortController>();
  let guest: (Visitor & { api: DaemonApi }) | undefined;

  function open(opening: Opening): void {
    if (opening.type === "join" && opening.version === ownVersion) {
      const identity = { env: opening.env, cwd: opening.cwd };
      const visitor = door.admit(identity);
      if (!visitor) return void socket.destroy();
      guest = { ...visitor, api: { ...visitor.api, dashboard: () => door.dashboard(identity) } };
    }
    const retiring = !guest && (opening.type === "join" || opening.type === "retire") && door.retire();
    send(socket, { type: "hello", pid: process.pid, version: ownVersion, tethered: door.tethered, retiring });
    if (opening.type === "stop") door.stop();
  }

  async function answer(api: DaemonApi, call: Call): Promise<void> {
    const { id } = call;
    const controller = new AbortController();
    inFlight.set(id, controller);
    try {
      send(socket, { type: "result", id, value: await invoke(api, call, controller.signal) });
    } catch (error) {
      send(socket, { type: "error", id, error: toWire(error) });
    } finally {
      inFlight.delete(id);
    }
  }

  function leave(): void {
    for (const controller of inFlight.values()) controller.abort();
    guest?.leave();
    guest = undefined;
  }

  socket.once("end", leave).once("close", leave);
  receive(socket, (message: ToDaemon) => {
    try {
      if (message.type === "abort") inFlight.get(message.id)?.abort();
      else if (message.type === "call" && guest) void answer(guest.api, message);
      else if (message.type !== "call" && !guest) open(message);
      else socket.destroy();
    } catch (error) {
      send(socket, { type: "refusal", error: toWire(error) });
      socket.end();
    }
  });
}

function invoke(api: DaemonApi, { method, request }: Call, signal: AbortSignal): Promise<unknown> {
  if (method === "dashboard") return api.dashboard();
  if (!Object.hasOwn(requests, method)) throw new BroodError("usage", `The daemon has no method "${method}".`);
  // Each method validates its own request.
  const carryOut = api[method as Method] as (request: unknown, signal: AbortSignal) => Promise<unknown>;
  return carryOut.call(api, request, signal);
}
