import { findHome } from "../../config/home.js";
import { workingDirectory } from "../../config/working-directory.js";
import type { Answers, Api, MethodName, Requests, Taken } from "../../supervisor/api.js";
import { type Connection, connectDaemon, DaemonLost, type DaemonOptions } from "../../supervisor/daemon/client.js";
import type { Hello } from "../../supervisor/daemon/wire.js";

/** Runs a command's work while it is connected to the daemon. */
export async function withLink<Result>(
  work: (link: Link) => Promise<Result>,
  options?: Pick<DaemonOptions, "start">,
): Promise<Result> {
  const link = new Link({ home: findHome(process.env), env: process.env, cwd: workingDirectory(), ...options });
  try {
    return await work(link);
  } finally {
    await link.close();
  }
}

/** `Link.ask`, for a command that makes one call. */
export function ask<Name extends MethodName>(name: Name, request: Requests[Name]): Promise<Answers[Name]> {
  return withLink((link: Link) => link.ask(name, request));
}

/** `Link.act`, for a command that makes one call. */
export function act<Name extends MethodName>(name: Name, request: Requests[Name]): Promise<Answers[Name]> {
  return withLink((link: Link) => link.act(name, request));
}

/** Something out of the inbox. It returns there unless it is acknowledged. */
export interface Held<Value> {
  value: Value;
  acknowledge(): Promise<void>;
}

const MAX_RECONNECTS = 3;

/** A command's connection, which can outlive a daemon. */
export class Link {
  #connection: Promise<Connection>;
  #reconnects = 0;
  #closed = false;

  constructor(private readonly options: DaemonOptions) {
    this.#connection = connectDaemon(options);
  }

  async ready(): Promise<Hello> {
    return (await this.#connection).hello;
  }

  /** For a call that must not happen twice. */
  async once<Result>(call: (api: Api) => Promise<Result>): Promise<Result> {
    return call((await this.#connection).api);
  }

  /** For a call that is safe to repeat: if the daemon dies under it, it is made again to a new one. */
  async persist<Result>(call: (api: Api) => Promise<Result>): Promise<Result> {
    for (;;) {
      const used = this.#connection;
      try {
        return await call((await used).api);
      } catch (error) {
        if (!(error instanceof DaemonLost) || this.#closed) throw error;
        if (used !== this.#connection) continue;
        if (++this.#reconnects > MAX_RECONNECTS) throw error;
        this.#connection = connectDaemon(this.options);
      }
    }
  }

  /** One method, by `persist`. */
  ask<Name extends MethodName>(name: Name, request: Requests[Name], signal?: AbortSignal): Promise<Answers[Name]> {
    return this.persist((api: Api) => api[name](request, signal));
  }

  /** One method, by `once`. */
  act<Name extends MethodName>(name: Name, request: Requests[Name]): Promise<Answers[Name]> {
    return this.once((api: Api) => api[name](request));
  }

  take<Value>(call: (api: Api) => Promise<Taken<Value>>): Promise<Held<Value>> {
    return this.persist(async (api: Api) => hold(api, await call(api)));
  }

  async close(): Promise<void> {
    this.#closed = true;
    const [connection] = await Promise.allSettled([this.#connection]);
    if (connection.status === "fulfilled") await connection.value.close();
  }
}

/** A lease means something only on the connection that gave it. */
export function hold<Value>(api: Api, { value, lease }: Taken<Value>): Held<Value> {
  return {
    value,
    async acknowledge(): Promise<void> {
      try {
        if (lease !== undefined) await api.acknowledge({ lease });
      } catch (error) {
        // The output is out, so the command did its job; the item comes again, marked as repeated.
        if (!(error instanceof DaemonLost)) throw error;
      }
    },
  };
}
