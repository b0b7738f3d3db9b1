// What a client and the daemon say to each other, one JSON object a line. The client opens, the daemon says hello,
// and only then are calls sent: a connection that closes before the hello has asked for nothing.

import type { Socket } from "node:net";
import { parseJson } from "../../agents/acp/json.js";
import { BroodError, type ErrorCode, messageOf } from "../../failures/errors.js";
import { withSystemLimit } from "../../failures/system-limits.js";
import type { Environment } from "../../lifecycle/driver.js";
import { readLines } from "../../system/lines.js";
import type { Api } from "../api.js";

/**
 * Every version understands these, so that a new command can replace an old daemon. `retire` stops it only if it is
 * idle, and a `join` from another version counts as one.
 */
export type Opening =
  { type: "join"; version: string; env: Environment; cwd: string } | { type: "status" | "stop" | "retire" };

export interface Hello {
  type: "hello";
  pid: number;
  version: string;
  /** It is no daemon, but a command that supervises until it ends. */
  tethered?: boolean;
  /** It was idle, and is exiting to make room. */
  retiring?: boolean;
}

export interface DaemonApi extends Api {
  /** A new address of the dashboard, whose page acts as this caller. */
  dashboard(): Promise<string>;
}

export interface Call {
  type: "call";
  id: number;
  method: string;
  request: unknown;
}

/** An aborted call is still answered, with its result if that came first. */
export type ToDaemon = Opening | Call | { type: "abort"; id: number };

export type ToClient = Hello | { type: "refusal"; error: WireError } | Answer;
export type Answer = { type: "result"; id: number; value: unknown } | { type: "error"; id: number; error: WireError };

export interface WireError {
  code: ErrorCode;
  message: string;
}

const MAX_LINE_BYTES = 256 * 1024 * 1024;

/** Throws rather than send what the other side would hang up on. */
export function send(socket: Socket, message: ToDaemon | ToClient): void {
  const line = `${JSON.stringify(message)}\n`;
  const tooLong = "A call to the daemon, or its answer, may be 256 MiB at most. Ask for less at once.";
  if (Buffer.byteLength(line) > MAX_LINE_BYTES) throw new BroodError("refused", tooLong);
  if (socket.writable) socket.write(line);
}

/** Closes the socket on anything that is not this protocol, so its `close` event is the only way it ends. */
export function receive<Incoming>(socket: Socket, onMessage: (message: Incoming) => void): void {
  const hangUp = (): void => void socket.destroy();
  function onLine(line: string): void {
    const message = parseJson(line);
    if (typeof message !== "object" || message === null) hangUp();
    else if (!socket.destroyed) onMessage(message as Incoming);
  }
  readLines(socket.on("error", hangUp), { maxBytes: MAX_LINE_BYTES, onOverflow: hangUp, onLine });
}

export function toWire(error: unknown): WireError {
  return { code: error instanceof BroodError ? error.code : "unavailable", message: withSystemLimit(messageOf(error)) };
}

export function fromWire({ code, message }: WireError): BroodError {
  return new BroodError(code, message);
}
