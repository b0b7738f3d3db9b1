import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import type { Host, Identity, Visitor } from "../supervisor/host.js";
import { socketFile, withAddress } from "./address.js";
import { serveConnection } from "./serve-connection.js";

/** How long it stays with no live run and no client, so that a script's next command finds it. */
const idleMs = 2000;
/** How long a stop leaves clients to print and acknowledge their cancelled reports. */
const farewellMs = 2000;

/** One Host behind the home's socket. Only the holder of the daemon's lock may make one. */
export class Daemon {
  readonly #server = createServer((socket: Socket) => serveConnection(socket, this));
  readonly #ending = new AbortController();
  #guests = 0;
  #idle: NodeJS.Timeout | undefined;
  #onEmpty: (() => void) | undefined;

  constructor(
    private readonly home: string,
    private readonly host: Host,
  ) {}

  async listen(): Promise<void> {
    rmSync(socketFile(this.home), { force: true });
    await withAddress(this.home, (address: string) => once(this.#server.listen(address), "listening"));
    chmodSync(socketFile(this.home), 0o600);
    this.host.onChange(() => this.#watchIdleness());
    this.#watchIdleness();
  }

  /** Serves until it is idle or stopped, or its store breaks, and closes the host. The process must then exit. */
  async serve(): Promise<void> {
    const { signal } = this.#ending;
    const failure = await Promise.race([this.host.failed, signal.aborted ? undefined : once(signal, "abort")]);
    try {
      if (failure instanceof Error) throw failure;
      await this.host.stop();
    } finally {
      this.#refuseNewcomers();
      await this.#farewell();
      await this.host.close();
    }
  }

  admit(identity: Identity): Visitor | undefined {
    if (!this.#server.listening) return undefined;
    const guest = this.host.admit(identity);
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

  stop(): void {
    this.#ending.abort();
  }

  #watchIdleness(): void {
    clearTimeout(this.#idle);
    if (this.#guests > 0 || this.host.busy) return;
    this.#idle = setTimeout(() => {
      // In the same step as the decision, so that nobody is greeted by a daemon that would refuse their run.
      this.#refuseNewcomers();
      this.stop();
    }, idleMs);
  }

  /** Leaves open connections as they are. */
  #refuseNewcomers(): void {
    this.#server.close();
    rmSync(socketFile(this.home), { force: true });
  }

  async #farewell(): Promise<void> {
    if (this.#guests === 0) return;
    await new Promise<void>((resolve) => {
      this.#onEmpty = resolve;
      setTimeout(resolve, farewellMs);
    });
  }
}
