import pLimit from "p-limit";
import { BroodError, type Run } from "../../lifecycle/index.js";
import type { Core } from "../feature.js";
import { type Passage, passagesOf } from "./passages.js";
import { spaced } from "./words.js";

/**
 * `search` holds no text: a passage is known by the rowid of its first link. `search_backlog` has each child with more
 * to index, which is read again from `resume` once its transcript is longer than `seen`.
 */
export const SEARCH_TABLES = `
  CREATE VIRTUAL TABLE search USING fts5 (words, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 0');
  CREATE TABLE search_backlog (child TEXT NOT NULL UNIQUE, resume INTEGER NOT NULL, seen INTEGER NOT NULL);
  INSERT INTO search_backlog SELECT id, 1, 0 FROM children ORDER BY rowid;
  CREATE TRIGGER search_forgets_messages AFTER DELETE ON messages WHEN old.kind IN ('prompt', 'text', 'tool')
  BEGIN DELETE FROM search WHERE rowid = old.rowid; END;
  CREATE TRIGGER search_forgets_children AFTER DELETE ON children
  BEGIN DELETE FROM search_backlog WHERE child = old.id; END`;

const FOLLOW = `
  INSERT OR IGNORE INTO search_backlog
  SELECT ?, ifnull(max(position), 0) + 1, 0 FROM messages WHERE child = ? AND run < ?`;
const BEHIND = `
  SELECT rowid AS id, child, resume, (SELECT max(position) FROM messages WHERE child = search_backlog.child) AS last
  FROM search_backlog WHERE rowid > ? AND last > seen ORDER BY rowid LIMIT 200`;

const DELAY_MS = 5000;
/** How much is indexed before the supervisor's other work has a turn. */
const BATCH = { passages: 200, characters: 250_000 };

interface Behind {
  id: number;
  child: string;
  resume: number;
  last: number;
}

/** Feeds the index from the stored transcripts, so that streaming pays nothing for it and a crash loses nothing. */
export class Indexer {
  readonly #oneAtATime = pLimit(1);
  #timer: NodeJS.Timeout | undefined;
  #batch: Passage[] = [];
  #characters = 0;

  constructor(private readonly core: Core) {
    core.scope.defer(() => clearTimeout(this.#timer));
  }

  follow({ child, row }: Run): void {
    this.core.database.write(FOLLOW, child.id, child.id, row.number);
  }

  /** Resolves once all that has been recorded until now can be found. */
  catchUp(): Promise<void> {
    return this.#oneAtATime(() => this.#pass());
  }

  /** Only spares a search the work, so it keeps no process alive and no test needs to order it. */
  catchUpSoon(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.catchUp().catch((error: unknown) => {
        // The store has closed or broken. The next supervisor finds the backlog.
        if (!(error instanceof BroodError)) throw error;
      });
    }, DELAY_MS).unref();
  }

  async #pass(): Promise<void> {
    const { database } = this.core;
    for (let after: number | undefined = 0; after !== undefined; ) {
      database.flush();
      const page: Behind[] = database.all<Behind>(BEHIND, after);
      for (const behind of page) await this.#index(behind);
      await this.#commit();
      after = page.at(-1)?.id;
    }
  }

  async #index({ child, resume, last }: Behind): Promise<void> {
    const { database, life } = this.core;
    for (const passage of passagesOf(database, child, resume)) {
      // The latest message may yet grow.
      if (passage.kind === "text") resume = passage.position;
      this.#characters += passage.text.length;
      if (this.#batch.push(passage) < BATCH.passages && this.#characters < BATCH.characters) continue;
      await this.#commit();
      // Once it is pruned, its rowids may be another child's.
      if (!life.store.child(child)) return;
    }
    if (life.live.has(child) || life.store.lastPosition(child) > last) {
      database.write("UPDATE search_backlog SET resume = ?, seen = ? WHERE child = ?", resume, last, child);
    } else {
      database.write("DELETE FROM search_backlog WHERE child = ?", child);
    }
  }

  /** FTS5 begins a new segment whenever a rowid is lower than the one before. */
  #commit(): Promise<void> {
    const { database } = this.core;
    for (const { id, text } of this.#batch.splice(0).sort((a, b) => a.id - b.id)) {
      database.write("REPLACE INTO search (rowid, words) VALUES (?, ?)", id, spaced(text));
    }
    this.#characters = 0;
    return database.saved();
  }
}
