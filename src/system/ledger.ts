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

  /** A tree is recorded before it has a root, and then again. That file replaces the first whole, so a crash leaves one of them. */
  record(proof: Proof): void {
    const entry: Entry = { ...proof, boot: this.#boot };
    const file = join(this.folder, `${proof.marker}.json`);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(proof.root ? `${file}.part` : file, JSON.stringify(entry));
    if (proof.root) renameSync(`${file}.part`, file);
  }

  forget(marker: string): void {
    rmSync(join(this.folder, `${marker}.json`), { force: true });
  }

  /**
   * Ends every recorded tree and removes the folder, which stays for another try if anything survives.
   * A watchdog and the next supervisor may do this at the same time.
   */
  async reap(): Promise<void> {
    const survivors = await Promise.all(this.entries().map((entry) => sweep(new Members(entry))));
    if (survivors.flat().length === 0) rmSync(this.folder, { recursive: true, force: true });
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
