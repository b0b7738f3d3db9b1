import { BroodError } from "../lifecycle/index.js";
import type { Database } from "./sqlite.js";

/**
 * Migration n brings a store to format n, which SQLite keeps as `user_version`. One that was released never changes.
 * A row is a JSON `body`, beside the columns that it is looked up by.
 */
const MIGRATIONS: Migrations = {
  1: `CREATE TABLE children (
     id TEXT NOT NULL UNIQUE,
     root TEXT NOT NULL,
     reports_to TEXT NOT NULL,
     name TEXT,
     group_id TEXT,
     live INTEGER NOT NULL,
     body TEXT NOT NULL
   );
   CREATE INDEX children_by_root ON children (root);
   CREATE INDEX children_by_inbox ON children (reports_to);
   CREATE INDEX children_by_name ON children (name) WHERE name IS NOT NULL;
   CREATE INDEX children_by_group ON children (group_id) WHERE group_id IS NOT NULL;
   CREATE INDEX children_live ON children (live) WHERE live = 1;

   CREATE TABLE runs (
     child TEXT NOT NULL,
     number INTEGER NOT NULL,
     body TEXT NOT NULL,
     PRIMARY KEY (child, number)
   ) WITHOUT ROWID;

   CREATE TABLE messages (
     child TEXT NOT NULL,
     position INTEGER NOT NULL,
     run INTEGER NOT NULL,
     at INTEGER NOT NULL,
     kind TEXT NOT NULL,
     opens INTEGER NOT NULL,
     text TEXT,
     data TEXT,
     UNIQUE (child, position)
   );
   CREATE TRIGGER messages_are_final BEFORE UPDATE ON messages
   BEGIN SELECT RAISE(ABORT, 'a transcript is append-only'); END;

   CREATE TABLE items (
     id TEXT NOT NULL UNIQUE,
     inbox TEXT NOT NULL,
     state TEXT NOT NULL,
     body TEXT NOT NULL
   );
   CREATE INDEX items_open ON items (inbox) WHERE state != 'taken';`,
  2: `ALTER TABLE children ADD COLUMN state TEXT;
   ALTER TABLE children ADD COLUMN agent TEXT;
   UPDATE children SET state = body ->> '$.state', agent = body ->> '$.spec.agent' WHERE json_valid(body);
   CREATE INDEX children_by_state ON children (state);
   CREATE INDEX children_by_agent ON children (agent);

   ALTER TABLE runs ADD COLUMN ended_at INTEGER;
   UPDATE runs SET ended_at = body ->> '$.endedAt' WHERE json_valid(body);
   CREATE INDEX runs_by_end ON runs (ended_at) WHERE ended_at IS NOT NULL;`,
};

/** Statements, or a function for what SQL cannot do, by the format that they belong to. */
export type Migrations = Partial<Record<number, string | ((database: Database) => void)>>;

/** Brings the store to the highest format that anyone has a migration for. Each format is one transaction. */
export function migrate(database: Database, path: string, ofOthers: Migrations[]): void {
  const all: Migrations[] = [MIGRATIONS, ...ofOthers];
  const newest = Math.max(...all.flatMap((migrations) => Object.keys(migrations).map(Number)));
  const { user_version: format } = database.prepare("PRAGMA user_version").get() as { user_version: number };
  if (format > newest) {
    const cause = `${path} was written by a newer broodkit (format ${format}; this one reads up to ${newest}).`;
    throw new BroodError("unavailable", `${cause} Upgrade broodkit, or set BROOD_HOME to another folder.`);
  }
  if (format === 0 && database.prepare("SELECT 1 FROM sqlite_schema").all().length > 0) {
    throw new BroodError("unavailable", `${path} is another program's database. Set BROOD_HOME to another folder.`);
  }
  for (let next = format + 1; next <= newest; next++) {
    database.exec("BEGIN");
    for (const step of all.flatMap((migrations) => migrations[next] ?? [])) {
      if (typeof step === "string") database.exec(step);
      else step(database);
    }
    database.exec(`PRAGMA user_version = ${next}; COMMIT`);
  }
}
