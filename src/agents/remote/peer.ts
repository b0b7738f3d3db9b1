import type { Duplex } from "node:stream";
import { messageOf } from "../../lifecycle/index.js";
import { readLines } from "../../system/lines.js";
import { HEARTBEAT_LIMIT } from "./protocol.js";

const HEARTBEAT_INTERVAL = 1000;
const LONGEST_LINE = 256 * 1024 * 1024;

type Argument<Side, Name extends keyof Side> = Side[Name] extends (argument: infer Given) => unknown ? Given : never;
type Result<Side, Name extends keyof Side> = Side[Name] extends (argument: never) => infer Given
  ? Awaited<Given>
  : never;

/** A call has a name and an id, a notice only a name, an answer only an id, and a heartbeat nothing. */
interface Line {
  id?: number;
  name?: string;
  value?: unknown;
  error?: string;
}

export class Disconnected extends Error {}

/** One end of a connection over which both ends call each other. Calls begin in the order in which they were made. */
export class Peer<Other> {
  readonly closed: Promise<void>;
  readonly #pending = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
  #lastId = 0;

  constructor(private readonly socket: Duplex) {
    socket.on("error", () => socket.destroy());
    this.closed = new Promise((resolve) => socket.once("close", resolve));
    socket.once("close", () => {
      for (const { reject } of this.#pending.values()) reject(new Disconnected("The connection was lost."));
    });
  }

  get open(): boolean {
    return this.socket.writable;
  }

  /** Starts to read. A line that is not of this protocol, or a notice that throws, ends the connection. */
  serve(own: object): void {
    const onLine = (text: string): void => {
      if (!this.socket.destroyed) this.#receive(own, text).catch(() => this.close());
    };
    readLines(this.socket, { maxBytes: LONGEST_LINE, onLine, onOverflow: () => this.close() });
  }

  sendHeartbeats(): void {
    this.#everyInterval(() => this.#send({}));
  }

  /** Closes when the other end's heartbeats stop. Intervals are counted, so this end's own pause is no silence. */
  closeOnSilence(): void {
    let missed = 0;
    this.socket.on("data", () => {
      missed = 0;
    });
    this.#everyInterval(() => {
      if (++missed > HEARTBEAT_LIMIT / HEARTBEAT_INTERVAL) this.close();
    });
  }

  call<Name extends keyof Other & string>(name: Name, value: Argument<Other, Name>): Promise<Result<Other, Name>> {
    if (!this.open) return Promise.reject(new Disconnected("The connection was lost."));
    const id = ++this.#lastId;
    this.#send({ id, name, value });
    const answered = new Promise((resolve, reject) => this.#pending.set(id, { resolve, reject }));
    return answered.finally(() => this.#pending.delete(id)) as Promise<Result<Other, Name>>;
  }

  tell<Name extends keyof Other & string>(name: Name, value: Argument<Other, Name>): void {
    this.#send({ name, value });
  }

  close(): void {
    this.socket.destroy();
  }

  async #receive(own: object, text: string): Promise<void> {
    const { id, name, value, error }: Line = JSON.parse(text);
    if (name === undefined) {
      const pending = this.#pending.get(id ?? 0);
      return error === undefined ? pending?.resolve(value) : pending?.reject(new Error(error));
    }
    if (!Object.hasOwn(own, name)) throw new Error(`There is no ${name}.`);
    try {
      const result = await (own as Record<string, (value: unknown) => unknown>)[name]?.(value);
      if (id !== undefined) this.#send({ id, value: result });
    } catch (fault) {
      if (id === undefined) throw fault;
      this.#send({ id, error: messageOf(fault) });
    }
  }

  #everyInterval(act: () => void): void {
    const timer = setInterval(act, HEARTBEAT_INTERVAL);
    void this.closed.then(() => clearInterval(timer));
  }

  #send(line: Line): void {
    if (this.open) this.socket.write(`${JSON.stringify(line)}\n`);
  }
}
