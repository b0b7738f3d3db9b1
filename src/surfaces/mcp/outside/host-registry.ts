import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { makeHome } from "../../../config/home.js";
import { codeOf } from "../../../failures/errors.js";
import { inboxReadBy } from "../../../supervisor/deserted-inboxes.js";
import { isRunning, keyOf } from "../../../system/process-key.js";
import { findHost, ownKey } from "./host-process.js";

/**
 * How the servers and hooks of one host find each other: a folder of the home, named after the host's process.
 * Each entry is a file named `PROCESS.KIND`.
 *
 * - `inbox-…`: that server's inbox. It outlives the server, for the hook and for a successor.
 * - `calling`: that server is in a tool call.
 * - `hook`: that hook is the one that waits.
 */
export class HostRegistry {
  readonly #host = keyOf(findHost());
  readonly #self = ownKey();
  readonly #folder: string;

  constructor(private readonly home: string) {
    this.#folder = join(home, "hosts", this.#host);
  }

  get hostIsRunning(): boolean {
    return isRunning(this.#host);
  }

  /**
   * Gives a server its inbox: the one named, else that of a dead server of this host and directory, else a new one.
   * A new one is written only when first asked for, so the hook of a session that never delegates starts no daemon.
   */
  claimInbox(named: string | undefined, cwd: string): () => string {
    this.#removeDeadHosts();
    const kind = named ? "inbox-named" : `inbox-${createHash("sha256").update(cwd).digest("hex").slice(0, 16)}`;
    let inbox = named ? this.#write(kind, named) : this.#inherit(kind);
    // A host that cannot be seen from here is there for as long as its server is.
    const reader = this.hostIsRunning ? this.#host : this.#self;
    return () => (inbox ??= this.#write(kind, inboxReadBy(reader)));
  }

  inboxes(): string[] {
    const entries = this.#entries().filter(({ kind }) => kind.startsWith("inbox-"));
    return entries.flatMap(({ file }) => unlessGone(() => readFileSync(file, "utf8")) || []);
  }

  markCalling(calling: boolean): void {
    if (calling) this.#write("calling", "");
    else rmSync(this.#own("calling"), { force: true });
  }

  get someServerIsCalling(): boolean {
    return this.#entries().some(({ kind, owner }) => kind === "calling" && isRunning(owner));
  }

  /** Replaces earlier hooks. They are removed first, so that two which start together cannot both give up. */
  becomeActiveHook(): void {
    for (const { kind, file } of this.#entries()) if (kind === "hook") rmSync(file, { force: true });
    this.#write("hook", "");
  }

  get isActiveHook(): boolean {
    return this.#entries().some(({ kind, owner }) => kind === "hook" && owner === this.#self);
  }

  /** Of several successors, only one can rename the entry. */
  #inherit(wanted: string): string | undefined {
    for (const { kind, owner, file } of this.#entries()) {
      if (kind !== wanted || isRunning(owner)) continue;
      const inbox = unlessGone(() => {
        renameSync(file, this.#own(kind));
        return readFileSync(this.#own(kind), "utf8");
      });
      if (inbox) return inbox;
    }
    return undefined;
  }

  #removeDeadHosts(): void {
    const hosts = dirname(this.#folder);
    for (const host of namesIn(hosts))
      if (!isRunning(host)) rmSync(join(hosts, host), { recursive: true, force: true });
  }

  #write(kind: string, text: string): string {
    makeHome(this.home);
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    writeFileSync(this.#own(kind), text);
    return text;
  }

  #own(kind: string): string {
    return join(this.#folder, `${this.#self}.${kind}`);
  }

  #entries(): { owner: string; kind: string; file: string }[] {
    return namesIn(this.#folder).map((name) => {
      const [owner = "", kind = ""] = name.split(".");
      return { owner, kind, file: join(this.#folder, name) };
    });
  }
}

function namesIn(folder: string): string[] {
  return unlessGone(() => readdirSync(folder)) ?? [];
}

function unlessGone<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}
