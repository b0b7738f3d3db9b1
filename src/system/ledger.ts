import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../failures/errors.js";
import { Members, type Proof, systemTable } from "./find-members.js";
import { sweep } from "./sweep.js";

type Entry = Proof & { boot: string };

/** One supervisor's folder, with a file for each live tree: all it takes to end them once the supervisor is dead. */
export class Ledger {
  readonly #boot = systemTable.boot();

  constructor(readonly folder: string) {}

  /** Records a tree before it is started, so a file that a crash cuts short proves nothing and loses nothing. */
  record(proof: Proof, file = this.#fileOf(proof.marker)): void {
    const entry: Entry = { ...proof, boot: this.#boot };
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(file, JSON.stringify(entry));
  }

  /** The file of a tree that is running is replaced whole, so a crash leaves the old proof or the new one. */
  replace(proof: Proof): void {
    const file = this.#fileOf(proof.marker);
    this.record(proof, `${file}.part`);
    renameSync(`${file}.part`, file);
  }

  forget(marker: string): void {
    rmSync(this.#fileOf(marker), { force: true });
  }

  /**
   * Ends every recorded tree and removes the folder, which stays for another try if anything survives.
   * A watchdog and the next supervisor may do this at the same time.
   */
  async reap(): Promise<void> {
    const survivors = await Promise.all(this.entries().map((entry) => sweep(new Members(entry))));
    if (survivors.flat().length === 0) rmSync(this.folder, { recursive: true, force: true });
  }

  #fileOf(marker: string): string {
    return join(this.folder, `${marker}.json`);
  }

  private entries(): Entry[] {
    const names = ifReadable(() => readdirSync(this.folder)) ?? [];
    return names
      .map((name) => ifReadable<Partial<Entry> | null>(() => JSON.parse(readFileSync(join(this.folder, name), "utf8"))))
      .filter(isFromThisBoot);
  }
}

function isFromThisBoot(entry: Partial<Entry> | null | undefined): entry is Entry {
  return entry?.boot === systemTable.boot() && Boolean(entry.marker) && typeof entry.since === "number";
}

/** What is missing or damaged proves nothing. */
function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof SyntaxError || ["ENOENT", "ENOTDIR", "EISDIR"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}
