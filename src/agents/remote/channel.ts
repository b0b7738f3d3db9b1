// TLS with a key that both ends already have: private, proving each to the other, and with no certificate to manage.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { connect, createServer, type Server, type TLSSocket } from "node:tls";
import type { Placement } from "./protocol.js";

const HANDSHAKE_LIMIT = 10_000;
/** In TLS 1.3 a client falls back on a certificate when the key is refused. This suite has none to fall back on. */
const TLS = { ciphers: "ECDHE-PSK-CHACHA20-POLY1305", minVersion: "TLSv1.2", maxVersion: "TLSv1.2" } as const;

export async function dial({ host, port }: Placement, key: string, signal: AbortSignal): Promise<TLSSocket> {
  const pskCallback = () => ({ psk: Buffer.from(key, "hex"), identity: nameOf(key) });
  const socket = connect({ host, port, ...TLS, pskCallback, checkServerIdentity: () => undefined });
  socket.setTimeout(HANDSHAKE_LIMIT, () => socket.destroy(new Error("it did not answer")));
  try {
    await once(socket, "secureConnect", { signal });
  } catch (error) {
    socket.destroy();
    throw error;
  }
  return ready(socket);
}

/** A worker's one port. Each key that it expects opens one connection. */
export class SessionListener {
  readonly server: Server;
  readonly #expected = new Map<string, { key: string; arrived(socket: TLSSocket): void }>();
  readonly #names = new WeakMap<TLSSocket, string>();

  constructor() {
    const pskCallback = (socket: TLSSocket, name: string): Buffer | null => {
      const key = this.#expected.get(name)?.key;
      this.#names.set(socket, name);
      return key === undefined ? null : Buffer.from(key, "hex");
    };
    this.server = createServer({ ...TLS, pskCallback, handshakeTimeout: HANDSHAKE_LIMIT }, (socket) => {
      const expected = this.#expected.get(this.#names.get(socket) ?? "");
      if (expected) expected.arrived(ready(socket));
      else socket.destroy();
    });
    this.server.on("tlsClientError", (_, socket) => socket.destroy());
  }

  /** Nothing, if nobody has come with that key in time. */
  expect(key: string): Promise<TLSSocket | undefined> {
    return new Promise((resolve) => {
      const arrived = (socket?: TLSSocket): void => {
        this.#expected.delete(nameOf(key));
        clearTimeout(timer);
        resolve(socket);
      };
      const timer = setTimeout(arrived, HANDSHAKE_LIMIT);
      this.#expected.set(nameOf(key), { key, arrived });
    });
  }
}

/** The keep-alive is how a worker learns that the supervisor's machine has vanished. */
function ready(socket: TLSSocket): TLSSocket {
  return socket.setTimeout(0).setNoDelay(true).setKeepAlive(true, 15_000);
}

/** It is sent in the clear. */
function nameOf(key: string): string {
  return createHash("sha256").update(key).digest("hex");
}
