import { connect, type Socket } from "node:net";
import { BroodError, codeOf, messageOf } from "../../failures/errors.js";
import { withAddress } from "./address.js";
import { type Answer, fromWire, type Hello, type Opening, receive, send, type ToClient } from "./wire.js";

/** How long a daemon may take to start or to say hello. */
export const PATIENCE_MS = 30_000;

/** No socket, a stale one, or a daemon on its way out. */
const NOBODY_THERE = new Set(["ENOENT", "ENOTDIR", "ENOTSOCK", "ECONNREFUSED", "ECONNRESET", "EPIPE", "EAGAIN"]);

export interface Line {
  socket: Socket;
  hello: Hello;
  closed: Promise<void>;
}

/** Opens a connection to the home's daemon, or gives undefined when there is none. It never starts one. */
export function dial(home: string, opening: Opening, onAnswer?: (answer: Answer) => void): Promise<Line | undefined> {
  return withAddress(home, (address) => {
    const socket = connect(address);
    const closed = new Promise<void>((resolve) => socket.once("close", () => resolve()));
    return new Promise<Line | undefined>((resolve, reject) => {
      const giveUp = (error: BroodError): void => {
        reject(error);
        socket.destroy();
      };
      socket.setTimeout(PATIENCE_MS, () => giveUp(unreachable(home, `it was silent for ${PATIENCE_MS / 1000} s`)));
      socket.once("close", () => resolve(undefined));
      socket.once("error", (error) => {
        if (!NOBODY_THERE.has(codeOf(error) ?? "")) giveUp(unreachable(home, messageOf(error)));
      });
      receive(socket, (message: ToClient) => {
        if (message.type === "refusal") return giveUp(fromWire(message.error));
        if (message.type !== "hello") return onAnswer?.(message);
        socket.setTimeout(0);
        resolve({ socket, hello: message, closed });
      });
      send(socket, opening);
    });
  });
}

export function unreachable(home: string, reason: string): BroodError {
  return new BroodError("unavailable", `Cannot reach the daemon of ${home}: ${reason}.`);
}
