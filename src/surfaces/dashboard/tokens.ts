import { createHash, randomBytes } from "node:crypto";
import type { Api } from "../../supervisor/api.js";
import type { Identity } from "../../supervisor/caller.js";
import type { Admit } from "../../supervisor/daemon/daemon.js";
import type { Client } from "../../supervisor/daemon/serve-connection.js";

/** How long an address that nobody has opened keeps the daemon. */
const FRESH_MS = 5 * 60_000;
/** How long a page does after its last call. A browser may wake a hidden tab only once a minute. */
const LINGER_MS = 150_000;

interface Issued {
  identity: Identity;
  client?: Client;
  timer?: NodeJS.Timeout;
}

/** The tokens that `brood ui` has printed. Each is good until the daemon exits, and keeps it alive while in use. */
export class Tokens {
  /** By digest, so that the time a look-up takes says nothing of a token. */
  readonly #issued = new Map<string, Issued>();

  constructor(private readonly admit: Admit) {}

  issue(identity: Identity): string {
    const token = randomBytes(32).toString("base64url");
    const issued: Issued = { identity };
    this.#issued.set(digest(token), issued);
    this.#hold(issued, FRESH_MS);
    return token;
  }

  /** The Api of the caller that this token was issued to. */
  use(token: string): Api | undefined {
    const issued = this.#issued.get(digest(token));
    return issued && this.#hold(issued, LINGER_MS);
  }

  revokeAll(): void {
    for (const issued of this.#issued.values()) release(issued);
    this.#issued.clear();
  }

  #hold(issued: Issued, milliseconds: number): Api | undefined {
    issued.client ??= this.admit(issued.identity);
    clearTimeout(issued.timer);
    issued.timer = setTimeout(() => release(issued), milliseconds);
    return issued.client?.api;
  }
}

function release(issued: Issued): void {
  clearTimeout(issued.timer);
  issued.client?.leave();
  issued.client = undefined;
}

function digest(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}
