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

/** Node's own SQLite from Node 24 on, where it loads without a warning; libsql before that. */
export function openDatabase(path: string): Database {
  const major = Number.parseInt(process.versions.node, 10);
  const Database = major >= 24 ? require("node:sqlite").DatabaseSync : require("libsql");
  return new Database(path);
}
