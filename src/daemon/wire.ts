// What a client and the daemon say to each other, one JSON object a line. The client opens, the daemon says hello,
// and only then are calls sent: a connection that closes before the hello has asked for nothing.
import type { Socket } from "node:net";
import { BroodError, type ErrorCode, messageOf } from "../failures/errors.js";
import type { Environment } from "../lifecycle/driver.js";
import { readLines } from "../process/lines.js";

/** Every version understands `status` and `stop`, so that a new command can stop an old daemon. */
export type Opening = { type: "join"; env: Environment; cwd: string } | { type: "status" } | { type: "stop" };

export interface Hello {
  type: "hello";
  pid: number;
  version: string;
}

export interface Call {
  type: "call";
  id: number;
  method: string;
  request: unknown;
}

/** An aborted call is still answered, with its result if that came first. */
export type ToDaemon = Opening | Call | { type: "abort"; id: number };

export type ToClient =
  | Hello
  | { type: "refusal"; error: WireError }
  | { type: "result"; id: number; value: unknown }
  | { type: "error"; id: number; error: WireError };

export interface WireError {
  code: ErrorCode;
  message: string;
}

export const maxLineBytes = 256 * 1024 * 1024;

export function send(socket: Socket, message: ToDaemon | ToClient): void {
  if (socket.writable) socket.write(`${JSON.stringify(message)}\n`);
}

/** Closes the socket on anything that is not this protocol, so its `close` event is the only way it ends. */
export function receive<Incoming extends ToDaemon | ToClient>(
  socket: Socket,
  onMessage: (message: Incoming) => void,
): void {
  const hangUp = (): void => void socket.destroy();
  socket.on("error", hangUp);
  readLines(socket, {
    maxBytes: maxLineBytes,
    onOverflow: hangUp,
    onLine(line: string): void {
      const message = parse(line);
      if (!message) hangUp();
      else if (!socket.destroyed) onMessage(message as Incoming);
    },
  });
}

export function toWire(error: unknown): WireError {
  return { code: error instanceof BroodError ? error.code : "unavailable", message: messageOf(error) };
}

export function fromWire({ code, message }: WireError): BroodError {
  return new BroodError(code, message);
}

function parse(line: string): object | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}
