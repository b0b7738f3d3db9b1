import type { Socket } from "node:net";
import { BroodError } from "../../failures/errors.js";
import { type DaemonApi, fromWire, send, type ToClient } from "./wire.js";

/** The daemon went away. A call that was in flight may or may not have been carried out. */
export class DaemonLost extends BroodError {
  constructor() {
    super("unavailable", "The daemon went away before it answered. `brood ps --all` shows where things stand.");
  }
}

interface Pending {
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/** The client's side of one connection: its calls that have not been answered yet. */
export class Calls {
  readonly #pending = new Map<number, Pending>();
  #lastId = 0;
  #ended: BroodError | undefined;

  /** An Api whose every method is a call of that name, so that a new method needs nothing here. */
  over(socket: Socket): DaemonApi {
    if (socket.destroyed) this.end(new DaemonLost());
    socket.once("close", () => this.end(new DaemonLost()));
    return new Proxy({} as DaemonApi, {
      get: (plain: DaemonApi, method: string | symbol): unknown =>
        typeof method === "symbol" || method in plain || method === "then" || method === "toJSON"
          ? Reflect.get(plain, method)
          : (request: unknown, signal?: AbortSignal) => this.#call(socket, method, request, signal),
    });
  }

  settle(answer: Extract<ToClient, { id: number }>): void {
    const pending = this.#pending.get(answer.id);
    if (answer.type === "result") pending?.resolve(answer.value);
    else pending?.reject(fromWire(answer.error));
  }

  /** Rejects what is pending and all later calls. The first reason stands. */
  end(reason: BroodError): void {
    this.#ended ??= reason;
    for (const pending of this.#pending.values()) pending.reject(this.#ended);
  }

  /** An abort waits for the daemon's answer: a result that crossed it may hold a lease, and must not be dropped. */
  async #call(socket: Socket, method: string, request: unknown, signal?: AbortSignal): Promise<unknown> {
    signal?.throwIfAborted();
    if (this.#ended) throw this.#ended;
    const id = ++this.#lastId;
    const abort = (): void => send(socket, { type: "abort", id });
    signal?.addEventListener("abort", abort);
    try {
      return await new Promise((resolve, reject) => {
        this.#pending.set(id, { resolve, reject });
        send(socket, { type: "call", id, method, request });
      });
    } catch (error) {
      throw signal?.aborted ? signal.reason : error;
    } finally {
      this.#pending.delete(id);
      signal?.removeEventListener("abort", abort);
    }
  }
}
