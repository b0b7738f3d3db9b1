import { createHash, randomBytes } from "node:crypto";
import type { Api } from "../../supervisor/api.js";
import type { Identity, Visitor } from "../../supervisor/host.js";

/** The daemon stays for as long as the visitor does. Nothing, if it is on its way out. */
export type Admit = (identity: Identity) => Visitor | undefined;

/** How long an address that nobody has opened keeps the daemon. */
const FRESH_MS = 5 * 60_000;
/** How long a page does after its last call. A browser may wake a hidden tab only once a minute. */
const LINGER_MS = 150_000;

interface Pass {
  identity: Identity;
  visitor?: Visitor;
  timer?: NodeJS.Timeout;
}

/** The tokens that `brood ui` has printed. Each is good until the daemon exits, and keeps it alive while in use. */
export class Tokens {
  /** By digest, so that the time a look-up takes says nothing of a token. */
  readonly #passes = new Map<string, Pass>();

  constructor(private readonly admit: Admit) {}

  issue(identity: Identity): string {
    const token = randomBytes(32).toString("base64url");
    const pass: Pass = { identity };
    this.#passes.set(digest(token), pass);
    this.#hold(pass, FRESH_MS);
    return token;
  }

  /** The Api of the caller that this token was issued to. */
  use(token: string): Api | undefined {
    const pass = this.#passes.get(digest(token));
    return pass && this.#hold(pass, LINGER_MS);
  }

  revokeAll(): void {
    for (const pass of this.#passes.values()) release(pass);
    this.#passes.clear();
  }

  #hold(pass: Pass, milliseconds: number): Api | undefined {
    pass.visitor ??= this.admit(pass.identity);
    clearTimeout(pass.timer);
    pass.timer = setTimeout(() => release(pass), milliseconds);
    return pass.visitor?.api;
  }
}

function release(pass: Pass): void {
  clearTimeout(pass.timer);
  pass.visitor?.leave();
  pass.visitor = undefined;
}

function digest(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}
