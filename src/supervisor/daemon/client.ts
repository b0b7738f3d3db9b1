import { resolve } from "node:path";
import { BroodError } from "../../failures/errors.js";
import type { Environment } from "../../lifecycle/driver.js";
import { version } from "../../package.js";
import type { MethodName } from "../api.js";
import { TETHERED } from "./address.js";
import { dial, type Line, unreachable } from "./dial.js";
import { launch } from "./launch.js";
import { type Answer, type DaemonApi, fromWire, type Hello, send } from "./wire.js";

/** The daemon went away. A call that was in flight may or may not have been carried out. */
export class DaemonLost extends BroodError {
  constructor() {
    super("unavailable", "The daemon went away before it answered. `brood ps --all` shows where things stand.");
  }
}

/** The error of a call that is made after the caller has hung up. */
export function connectionClosed(): BroodError {
  return new BroodError("unavailable", "This connection to the daemon was closed.");
}

export interface DaemonOptions {
  home: string;
  env: Environment;
  cwd: string;
  /** Whether to start the daemon if none is running. True by default, except below a tethered supervisor. */
  start?: boolean;
}

export interface Connection {
  hello: Hello;
  /** Its calls reject with DaemonLost if the daemon goes away. */
  api: DaemonApi;
  /** Whether the daemon is known to have gone, so that no call would reach it. */
  readonly lost: boolean;
  /** Resolves when the daemon has seen this caller leave. */
  close(): Promise<void>;
}

/** A daemon can exit between its start and our call, but not time after time. */
const MAX_LAUNCHES = 5;
/** The version of the code that is loaded, whatever an upgrade has installed since. */
const ownVersion = version();

/** Joins the home's daemon as one caller. An idle daemon of another version is replaced. */
export async function connectDaemon(options: DaemonOptions): Promise<Connection> {
  const pending = new Map<number, { resolve(value: unknown): void; reject(error: unknown): void }>();
  let lastId = 0;
  let ended: BroodError | undefined;
  const { socket, hello, closed } = await join({ ...options, home: resolve(options.home) }, (answer) => {
    if (answer.type === "result") pending.get(answer.id)?.resolve(answer.value);
    else pending.get(answer.id)?.reject(fromWire(answer.error));
  });
  void closed.then(() => end(new DaemonLost()));

  /** Rejects what is pending and all later calls. The first reason stands. */
  function end(reason: BroodError): void {
    ended ??= reason;
    for (const { reject } of pending.values()) reject(ended);
  }

  /** An abort waits for the daemon's answer: a result that crossed it may hold a lease, and must not be dropped. */
  async function call(method: string, request: unknown, signal?: AbortSignal): Promise<unknown> {
    signal?.throwIfAborted();
    if (ended) throw ended;
    const id = ++lastId;
    const abort = (): void => send(socket, { type: "abort", id });
    signal?.addEventListener("abort", abort);
    try {
      return await new Promise((resolve, reject) => {
        pending.set(id, { resolve, reject });
        send(socket, { type: "call", id, method, request });
      });
    } catch (error) {
      throw signal?.aborted ? signal.reason : error;
    } finally {
      pending.delete(id);
      signal?.removeEventListener("abort", abort);
    }
  }

  return {
    hello,
    api: apiOf(call),
    get lost(): boolean {
      return !socket.writable;
    },
    close(): Promise<void> {
      end(connectionClosed());
      socket.end();
      return closed;
    },
  };
}

/** An Api whose every method is a call of that name, so that a new method needs nothing here. */
export function apiOf(call: (method: MethodName, request: never, signal?: AbortSignal) => Promise<unknown>): DaemonApi {
  return new Proxy({} as DaemonApi, {
    get: (plain, method) =>
      typeof method === "symbol" || method in plain || method === "then" || method === "toJSON"
        ? Reflect.get(plain, method)
        : (request: never, signal?: AbortSignal) => call(method as MethodName, request, signal),
  });
}

async function join(options: DaemonOptions, onAnswer: (answer: Answer) => void): Promise<Line> {
  const { home, env, cwd, start = env[TETHERED] !== home } = options;
  for (let launches = 0; ; launches++) {
    const line = await dial(home, { type: "join", version: ownVersion, env, cwd }, onAnswer);
    if (line?.hello.version === ownVersion) return line;
    line?.socket.destroy();
    if (line && !line.hello.retiring) throw otherVersion(line.hello);
    if (!start) throw unreachable(home, "it is not running");
    if (launches === MAX_LAUNCHES) throw unreachable(home, "it exits as soon as it has started");
    await launch(home, env);
  }
}

function otherVersion(hello: Hello): BroodError {
  const cause = `The running daemon is broodkit ${hello.version}, and this is ${ownVersion}.`;
  const wayOut = "Let its runs finish and its clients leave, or cancel them with `brood daemon stop`.";
  return new BroodError("unavailable", `${cause} It is in use, so it was not restarted. ${wayOut}`);
}
