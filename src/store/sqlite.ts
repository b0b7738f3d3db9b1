import { createRequire } from "node:module";

/** libsql aborts the process on a bound boolean or Buffer, and cuts a string at NUL: store free text as JSON. */
export type Value = string | number | null;

export interface Statement {
  run(...values: Value[]): unknown;
  get(...values: Value[]): unknown;
  all(...values: Value[]): unknown[];
}

export interface Database {
  exec(sql: string): unknown;
  prepare(sql: string): Statement;
  /** libsql lets go of the file only once the statements prepared on it have been collected. */
  close(): unknown;
}

const require = createRequire(import.meta.url);

/** Node's own SQLite from Node 24 on, and libsql before that. */
export function openDatabase(path: string): Database {
  const major = Number.parseInt(process.versions.node, 10);
  const Database = major >= 24 ? loadQuietly().DatabaseSync : require("libsql");
  return new Database(path);
}

/** Some releases of Node 24 warn, as they load it, that it is experimental. Every other warning is let through. */
function loadQuietly(): { DatabaseSync: new (path: string) => Database } {
  const { emitWarning } = process;
  process.emitWarning = (warning, ...rest: unknown[]): void => {
    if (!String(warning).startsWith("SQLite is an experimental"))
      Reflect.apply(emitWarning, process, [warning, ...rest]);
  };
  try {
    return require("node:sqlite");
  } finally {
    process.emitWarning = emitWarning;
  }
}
