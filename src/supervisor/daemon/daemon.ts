import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { chmodSync, renameSync, rmSync } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { dirname, join } from "node:path";
import { BroodError } from "../../failures/errors.js";
import { systemClock, within } from "../../lifecycle/clock.js";
import type { Identity } from "../caller.js";
import type { Host } from "../host.js";
import type { ChildTools } from "../open-session.js";
import { daemonFolder, socketFile, TETHERED, withAddress } from "./address.js";
import { HomeWatch } from "./home-watch.js";
import { type Client, serveConnection } from "./serve-connection.js";

/** How long it stays with no live run and no client, so that a script's next command finds it. */
const IDLE_MS = 2000;
/** How long a stop leaves clients to print and acknowledge their cancelled reports. */
const LAST_CALL_MS = 2000;

/** The page and its calls, on loopback. */
export interface Dashboard {
  /** An address whose page acts as that caller. Its token is in the fragment, which a browser sends nowhere. */
  invite(identity: Identity): string;
  close(): Promise<void>;
}

/** The daemon stays for as long as the client does. Nothing, if it is on its way out. */
export type Admit = (identity: Identity) => Client | undefined;

/** The surfaces that a daemon serves, which it is handed. */
export interface Surfaces {
  tools: ChildTools;
  /** `folder` is private, and keeps the port from one daemon to the next. */
  openDashboard(folder: string, admit: Admit): Promise<Dashboard>;
}

/** One Host behind the home's socket. Only the holder of the daemon's lock may make one. */
export class Daemon {
  readonly #watch: HomeWatch;
  readonly #sockets = new Set<Socket>();
  readonly #ending = new AbortController();
  readonly #events = new EventEmitter<{ empty: [] }>();
  #dashboard: Promise<Dashboard> | undefined;
  #clients = 0;
  #idle: NodeJS.Timeout | undefined;

  private constructor(
    private readonly home: string,
    private readonly host: Host,
    private readonly surfaces: Surfaces,
    readonly tethered: boolean,
    private readonly server: Server,
  ) {
    server.on("connection", (socket) => {
      this.#sockets.add(socket.once("close", () => this.#sockets.delete(socket)));
      serveConnection(socket, this);
    });
    // With no descriptor left, one connection is lost, and the server goes on.
    server.on("error", (error) => process.emitWarning(error));
    this.#watch = new HomeWatch(home, (fault) => host.fail(fault));
    host.onChange(() => this.#watchIdleness());
    this.#watchIdleness();
  }

  /** Listens, or closes the host. A `tethered` one is part of a command, and so is never idle. */
  static async open(home: string, host: Host, surfaces: Surfaces, tethered = false): Promise<Daemon> {
    const server = await listen(home).catch(async (error: unknown) => {
      await host.close();
      throw error;
    });
    return new Daemon(home, host, surfaces, tethered, server);
  }

  /** Serves until it is idle or stopped, or its store breaks or its home is lost, and closes the host. Connections stay open. */
  async serve(): Promise<void> {
    const { signal } = this.#ending;
    const failure = await Promise.race([this.host.failed, signal.aborted ? undefined : once(signal, "abort")]);
    try {
      if (failure instanceof Error) throw failure;
      await this.host.stop();
    } finally {
      this.#refuseNewcomers();
      await Promise.allSettled([this.#dashboard?.then((dashboard) => dashboard.close())]);
      if (this.#clients > 0) await within(systemClock, LAST_CALL_MS, once(this.#events, "empty"));
      await this.host.close();
    }
  }

  admit({ env, cwd }: Identity): Client | undefined {
    if (!this.server.listening || !this.#watch.look()) return undefined;
    const { api, caller } = this.host.admit({ env: { ...env, ...(this.tethered && { [TETHERED]: this.home }) }, cwd });
    this.#clients++;
    this.#watchIdleness();
    const leave = (): void => {
      caller.leave();
      if (--this.#clients === 0) this.#events.emit("empty");
      this.#watchIdleness();
    };
    return { api, leave };
  }

  /** Its server is loaded, and listens, from the first call on. */
  async dashboard(identity: Identity): Promise<string> {
    if (!this.server.listening) throw new BroodError("unavailable", "The daemon is stopping. Try again.");
    this.#dashboard ??= this.surfaces.openDashboard(daemonFolder(this.home), (visiting) => this.admit(visiting));
    return (await this.#dashboard).invite(identity);
  }

  stop(): void {
    this.#ending.abort();
  }

  retire(): boolean {
    if (!this.#isIdle()) return false;
    // In the same step as the decision, so that nobody is greeted by a daemon that would refuse their run.
    this.#refuseNewcomers();
    this.stop();
    return true;
  }

  /** Ends the connections that would keep this process alive. */
  hangUp(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  #isIdle(): boolean {
    return !this.tethered && this.#clients === 0 && !this.host.busy;
  }

  #watchIdleness(): void {
    clearTimeout(this.#idle);
    if (this.#isIdle()) this.#idle = setTimeout(() => this.retire(), IDLE_MS);
  }

  /** Leaves open connections as they are. */
  #refuseNewcomers(): void {
    if (!this.server.listening) return;
    this.#watch.stop();
    if (this.#watch.owns(socketFile(this.home))) rmSync(socketFile(this.home), { force: true });
    this.server.close();
  }
}

/**
 * A server that closes removes whatever has the name that it was bound to, which by then may be another daemon's
 * socket. So it is bound to a name of its own, no longer than the socket's, and then renamed.
 */
async function listen(home: string): Promise<Server> {
  const server = createServer();
  const name = randomBytes(3).toString("hex");
  await withAddress(home, (address) => once(server.listen(join(dirname(address), name)), "listening"));
  const bound = join(daemonFolder(home), name);
  chmodSync(bound, 0o600);
  renameSync(bound, socketFile(home));
  return server;
}
