import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../failures/errors.js";
import { Members, type Proof, systemTable } from "./find-members.js";
import { sweep } from "./sweep.js";

type Entry = Proof & { boot: string };

/** One supervisor's folder, with a file for each live tree: all it takes to end them once the supervisor is dead. */
export class Ledger {
  constructor(readonly folder: string) {}

  /** The file is replaced whole, so a crash leaves the old proof or the new one. */
  record(proof: Proof): void {
    const entry: Entry = { ...proof, boot: systemTable.boot() };
    const draft = join(this.folder, `${randomUUID()}.part`);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(draft, JSON.stringify(entry));
    renameSync(draft, join(this.folder, `${proof.marker}.json`));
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
