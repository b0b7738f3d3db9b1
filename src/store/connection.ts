import { BroodError } from "../failures/errors.js";
import { storeFault } from "./faults.js";
import { migrate } from "./migrations.js";
import { type Database, openDatabase, type Statement, type Value } from "./sqlite.js";

/**
 * A database whose writes are committed together at the end of each tick. The first statement that fails breaks it for
 * good: that tick is lost whole, as in a crash, and nobody who waited for it is told that it was saved.
 */
export class Connection {
  /** Resolves if it breaks. */
  readonly failed: Promise<BroodError>;
  /** Called before each commit, for writes that were held back. */
  beforeCommit: () => void = () => undefined;
  onFault: () => void = () => undefined;

  readonly #database: Database;
  readonly #statements = new Map<string, Statement>();
  #commit: Promise<void> | undefined;
  #fault: BroodError | undefined;
  #announceFault: (fault: BroodError) => void = () => undefined;

  constructor(private readonly path: string) {
    this.failed = new Promise((resolve) => {
      this.#announceFault = resolve;
    });
    this.#database = open(path);
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.#read(() => this.#prepared(sql).get(...values)) as Row | undefined;
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#read(() => this.#prepared(sql).all(...values)) as Row[];
  }

  write(sql: string, ...values: Value[]): void {
    this.begin();
    this.#guard(() => this.#prepared(sql).run(...values));
  }

  /** Makes sure that this tick ends with a commit. */
  begin(): void {
    if (this.#commit) return;
    this.#guard(() => this.#database.exec("BEGIN IMMEDIATE"));
    this.#commit = new Promise((resolve) => {
      setImmediate(() => {
        this.beforeCommit();
        this.#guard(() => this.#database.exec("COMMIT"));
        this.#commit = undefined;
        resolve();
      });
    });
  }

  async saved(): Promise<void> {
    await this.#commit;
    if (this.#fault) throw this.#fault;
  }

  async close(): Promise<void> {
    while (this.#commit) await this.#commit;
    this.#guard(() => this.#database.exec("PRAGMA wal_checkpoint(TRUNCATE)"));
    this.#fault ??= new BroodError("unavailable", "The supervisor is closed.");
    this.#statements.clear();
    this.#database.close();
  }

  #read(read: () => unknown): unknown {
    const rows = this.#guard(read);
    if (this.#fault) throw this.#fault;
    return rows;
  }

  #prepared(sql: string): Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#database.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  #guard(use: () => unknown): unknown {
    if (this.#fault) return undefined;
    try {
      return use();
    } catch (error) {
      this.#fault = storeFault(this.path, error);
      this.#rollBack();
      this.#announceFault(this.#fault);
      this.onFault();
      return undefined;
    }
  }

  /** Whether there was a transaction left to undo: after some faults SQLite has undone it already. */
  #rollBack(): boolean {
    try {
      this.#database.exec("ROLLBACK");
      return true;
    } catch {
      return false;
    }
  }
}

/** With a write-ahead log, a commit outlives the process at once, and a power cut from the next checkpoint on. */
function open(path: string): Database {
  let database: Database | undefined;
  try {
    database = openDatabase(path);
    database.exec("PRAGMA busy_timeout = 5000; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
    migrate(database, path);
    // A store that could be read but not written is refused now, before anything is started.
    database.exec("PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; DELETE FROM items WHERE 0; COMMIT");
    return database;
  } catch (error) {
    database?.close();
    throw storeFault(path, error);
  }
}
