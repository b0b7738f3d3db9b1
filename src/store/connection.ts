import { BroodError, messageOf } from "../lifecycle/index.js";
import { BODY, type Bytes, decode, SHAPES } from "./decode.js";
import { type Migrations, migrate } from "./migrations.js";
import { type Database, openDatabase, type Statement, type Value } from "./sqlite.js";

const SOON_MS = 10;

const ELSEWHERE = "or set BROOD_HOME to another folder";
const DAMAGE = /not a database|malformed|no such (table|column)/;

/** By SQLite's words, which both bindings pass on. */
const WAYS_OUT: [RegExp, string][] = [
  [/is full|I\/O error/, `The disk is full or failing. Free some space, ${ELSEWHERE}`],
  [/locked/, "Another program is writing to it. Close that program"],
  [/readonly|unable to open|permission denied/i, `Make it and its folder writable, ${ELSEWHERE}`],
  [DAMAGE, `It is damaged. Restore it from a backup, move it aside to start afresh, ${ELSEWHERE}`],
];

/**
 * A database whose writes are committed together at the end of each tick. The first statement that fails breaks it for
 * good: that tick is lost whole, as in a crash, and nobody who waited for it is told that it was saved.
 */
export class Connection {
  /** Resolves if it breaks. */
  readonly failed: Promise<BroodError>;
  /** Called at the very moment that it breaks. */
  onFault: () => void = () => undefined;
  /** Writes what the transcripts hold back. It is called before each commit, and by whoever selects from them. */
  flush: () => void = () => undefined;

  readonly #database: Database;
  readonly #statements = new Map<string, Statement>();
  #commit: Promise<void> | undefined;
  #soon: NodeJS.Timeout | undefined;
  #fault: BroodError | undefined;
  #announceFault: (fault: BroodError) => void = () => undefined;

  constructor(
    private readonly path: string,
    migrations: Migrations[],
  ) {
    this.failed = new Promise((resolve) => {
      this.#announceFault = resolve;
    });
    this.#database = open(path, migrations);
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.#read("get", sql, values) as Row | undefined;
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#read("all", sql, values) as Row[];
  }

  /** The JSON of the row that `from` selects. */
  body(from: string, ...values: Value[]): Bytes | undefined {
    return this.get<{ body: Bytes }>(`SELECT ${BODY} FROM ${from}`, ...values)?.body;
  }

  /** The decoded JSON of the rows that `from` selects, less those that are damaged. */
  bodies<Row>(from: string, ...values: Value[]): Row[] {
    const rows = this.all<{ body: Bytes }>(`SELECT ${BODY} FROM ${from}`, ...values);
    return rows.flatMap(({ body }) => decode<Row>(body, SHAPES.record) ?? []);
  }

  write(sql: string, ...values: Value[]): void {
    this.begin();
    this.#guard(() => this.#prepared(sql).run(...values));
  }

  /** Makes sure that this tick ends with a commit. */
  begin(): void {
    if (this.#commit) return;
    clearTimeout(this.#soon);
    this.#soon = undefined;
    this.#guard(() => this.#database.exec("BEGIN IMMEDIATE"));
    this.#commit = new Promise((resolve) => {
      setImmediate(() => {
        this.flush();
        this.#guard(() => this.#database.exec("COMMIT"));
        this.#commit = undefined;
        resolve();
      });
    });
  }

  /** Makes sure of a commit within a few milliseconds, or as soon as anyone waits for one. */
  beginSoon(): void {
    if (!this.#commit) this.#soon ??= setTimeout(() => this.begin(), SOON_MS);
  }

  async saved(): Promise<void> {
    if (this.#soon) this.begin();
    await this.#commit;
    this.requireSound();
  }

  requireSound(): void {
    if (this.#fault) throw this.#fault;
  }

  /** Breaks it, unless it is broken or closed. */
  fail(fault: BroodError): void {
    if (this.#fault) return;
    this.#fault = fault;
    this.#rollBack();
    this.#announceFault(fault);
    this.onFault();
  }

  async close(): Promise<void> {
    if (this.#soon) this.begin();
    while (this.#commit) await this.#commit;
    this.#guard(() => this.#database.exec("PRAGMA wal_checkpoint(TRUNCATE)"));
    this.#fault ??= new BroodError("unavailable", "The supervisor is closed.");
    this.#statements.clear();
    this.#database.close();
  }

  #read(how: "get" | "all", sql: string, values: Value[]): unknown {
    const rows = this.#guard(() => this.#prepared(sql)[how](...values));
    this.requireSound();
    return rows;
  }

  #prepared(sql: string): Statement {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #guard(use: () => unknown): unknown {
    if (this.#fault) return undefined;
    try {
      return use();
    } catch (error) {
      this.fail(storeFault(this.path, error));
      return undefined;
    }
  }

  #rollBack(): void {
    try {
      this.#database.exec("ROLLBACK");
    } catch {
      // After some faults SQLite has undone the transaction already.
    }
  }
}

/** With a write-ahead log, a commit outlives the process at once, and a power cut from the next checkpoint on. */
function open(path: string, migrations: Migrations[]): Database {
  let database: Database | undefined;
  try {
    database = openDatabase(path);
    database.exec("PRAGMA busy_timeout = 5000; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
    // A checkpoint waits for the disk, and one busy tick can fill most of the default 1,000 pages.
    database.exec("PRAGMA wal_autocheckpoint = 4000");
    migrate(database, path, migrations);
    // A store that could be read but not written is refused now, before anything is started.
    database.exec("PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; DELETE FROM items WHERE 0; COMMIT");
    return database;
  } catch (error) {
    database?.close();
    throw storeFault(path, error);
  }
}

function storeFault(path: string, error: unknown): BroodError {
  if (error instanceof BroodError) return error;
  const cause = messageOf(error);
  const wayOut = WAYS_OUT.find(([sign]) => sign.test(cause))?.[1] ?? `Try again, ${ELSEWHERE}`;
  const message = `Cannot use the store ${path}: ${cause}. ${wayOut}. What was stored has not been changed.`;
  return new BroodError("unavailable", message);
}
