import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { BroodError } from "../../lifecycle/failures/errors.js";
import type { Dashboard } from "../../surfaces/dashboard/dashboard.js";
import type { Host, Identity, Visitor } from "../host.js";
import { daemonFolder, socketFile, TETHERED, withAddress } from "./address.js";
import { serveConnection } from "./serve-connection.js";

/** How long it stays with no live run and no client, so that a script's next command finds it. */
const IDLE_MS = 2000;
/** How long a stop leaves clients to print and acknowledge their cancelled reports. */
const FAREWELL_MS = 2000;

/** One Host behind the home's socket. Only the holder of the daemon's lock may make one. */
export class Daemon {
  readonly #server = createServer((socket: Socket) => this.#accept(socket));
  readonly #sockets = new Set<Socket>();
  readonly #ending = new AbortController();
  #dashboard: Promise<Dashboard> | undefined;
  #guests = 0;
  #idle: NodeJS.Timeout | undefined;
  #onEmpty: (() => void) | undefined;

  private constructor(
    private readonly home: string,
    private readonly host: Host,
    readonly tethered: boolean,
  ) {}

  /** Listens, or closes the host. A `tethered` one is part of a command, and so is never idle. */
  static async open(home: string, host: Host, { tethered = false }: { tethered?: boolean } = {}): Promise<Daemon> {
    const daemon = new Daemon(home, host, tethered);
    try {
      rmSync(socketFile(home), { force: true });
      await withAddress(home, (address: string) => once(daemon.#server.listen(address), "listening"));
      chmodSync(socketFile(home), 0o600);
    } catch (error) {
      await host.close();
      throw error;
    }
    host.onChange(() => daemon.#watchIdleness());
    daemon.#watchIdleness();
    return daemon;
  }

  /** Serves until it is idle or stopped, or its store breaks, and closes the host. Connections stay open. */
  async serve(): Promise<void> {
    const { signal } = this.#ending;
    const failure = await Promise.race([this.host.failed, signal.aborted ? undefined : once(signal, "abort")]);
    try {
      if (failure instanceof Error) throw failure;
      await this.host.stop();
    } finally {
      this.#refuseNewcomers();
      await Promise.allSettled([this.#dashboard?.then((dashboard) => dashboard.close())]);
      await this.#farewell();
      await this.host.close();
    }
  }

  admit({ env, cwd }: Identity): Visitor | undefined {
    if (!this.#server.listening) return undefined;
    const guest = this.host.admit({ env: { ...env, ...(this.tethered && { [TETHERED]: this.home }) }, cwd });
    this.#guests++;
    this.#watchIdleness();
    return {
      api: guest.api,
      leave: (): void => {
        guest.leave();
        if (--this.#guests === 0) this.#onEmpty?.();
        this.#watchIdleness();
      },
    };
  }

  /** Its server is loaded, and listens, from the first call on. */
  async dashboard(identity: Identity): Promise<string> {
    if (!this.#server.listening) throw new BroodError("unavailable", "The daemon is stopping. Try again.");
    this.#dashboard ??= import("../../surfaces/dashboard/dashboard.js").then(({ openDashboard }) =>
      openDashboard(daemonFolder(this.home), (visiting) => this.admit(visiting)),
    );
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

  #accept(socket: Socket): void {
    this.#sockets.add(socket.once("close", () => this.#sockets.delete(socket)));
    serveConnection(socket, this);
  }

  #isIdle(): boolean {
    return !this.tethered && this.#guests === 0 && !this.host.busy;
  }

  #watchIdleness(): void {
    clearTimeout(this.#idle);
    if (this.#isIdle()) this.#idle = setTimeout(() => this.retire(), IDLE_MS);
  }

  /** Leaves open connections as they are. */
  #refuseNewcomers(): void {
    this.#server.close();
    rmSync(socketFile(this.home), { force: true });
  }

  async #farewell(): Promise<void> {
    if (this.#guests === 0) return;
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.#onEmpty = resolve;
      timer = setTimeout(resolve, FAREWELL_MS);
    });
    clearTimeout(timer);
  }
}
