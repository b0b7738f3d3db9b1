import type { Answers, Api, MethodName, Requests, Taken } from "../api.js";
import { type Connection, connectDaemon, connectionClosed, DaemonLost, type DaemonOptions } from "./client.js";
import type { Hello } from "./wire.js";

/** Something out of the inbox. It returns there unless it is acknowledged. */
export interface Held<Value> {
  value: Value;
  acknowledge(): Promise<void>;
}

/** A call under which one daemon after another dies soon may be what kills them, so it is repeated only this often. */
const MAX_REPEATS = 3;
const SOON_MS = 5000;

/** A connection that outlives its daemon: a call that finds the last one gone reaches the next. */
export class Link {
  #connection: Promise<Connection>;
  /** Absent while a connection is being made. */
  #latest: { lost: boolean } | undefined;
  #closed = false;

  constructor(private readonly options: DaemonOptions) {
    this.#connection = this.#connect();
  }

  async ready(): Promise<Hello> {
    return (await this.#current()).hello;
  }

  /** For a call that must not happen twice. */
  async once<Result>(call: (api: Api) => Promise<Result>): Promise<Result> {
    return call((await this.#current()).api);
  }

  /** For a call that is safe to repeat: if the daemon dies under it, it is made again to a new one. */
  async persist<Result>(call: (api: Api) => Promise<Result>): Promise<Result> {
    for (let repeats = 0; ; repeats++) {
      const { api } = await this.#current();
      const began = performance.now();
      try {
        return await call(api);
      } catch (error) {
        if (performance.now() - began > SOON_MS) repeats = 0;
        if (!(error instanceof DaemonLost) || repeats === MAX_REPEATS) throw error;
      }
    }
  }

  /** One method, by `persist`. */
  ask<Name extends MethodName>(name: Name, request: Requests[Name], signal?: AbortSignal): Promise<Answers[Name]> {
    return this.persist((api) => api[name](request, signal));
  }

  /** One method, by `once`. */
  act<Name extends MethodName>(name: Name, request: Requests[Name]): Promise<Answers[Name]> {
    return this.once((api) => api[name](request));
  }

  take<Value>(call: (api: Api) => Promise<Taken<Value>>): Promise<Held<Value>> {
    return this.persist(async (api) => hold(api, await call(api)));
  }

  async close(): Promise<void> {
    this.#closed = true;
    const [connection] = await Promise.allSettled([this.#connection]);
    if (connection.status === "fulfilled") await connection.value.close();
  }

  #current(): Promise<Connection> {
    if (this.#closed) throw connectionClosed();
    if (this.#latest?.lost) this.#connection = this.#connect();
    return this.#connection;
  }

  async #connect(): Promise<Connection> {
    this.#latest = undefined;
    try {
      const connection = await connectDaemon(this.options);
      this.#latest = connection;
      return connection;
    } catch (error) {
      this.#latest = { lost: true };
      throw error;
    }
  }
}

/** A lease means something only on the connection that gave it. */
export function hold<Value>(api: Api, { value, lease }: Taken<Value>): Held<Value> {
  return { value, acknowledge: async () => (lease === undefined ? undefined : endLease(api, { lease })) };
}

export async function endLease(api: Api, request: Requests["acknowledge"]): Promise<void> {
  try {
    await api.acknowledge(request);
  } catch (error) {
    // The reader has done its part; the item comes again, marked as repeated.
    if (!(error instanceof DaemonLost)) throw error;
  }
}
