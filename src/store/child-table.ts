import type { z } from "zod";
import type { Lifecycle } from "../lifecycle/index.js";
import type { Connection } from "./connection.js";
import { decode, SHAPES } from "./decode.js";

/** The lifecycle's records, and the database that has every other table. */
export interface Stores {
  readonly life: Lifecycle;
  readonly database: Connection;
}

/** A table with at most one record for each child, for something that has happened to it. */
export class ChildTable<Row extends object> {
  /** The statements that make the table, for a migration. */
  readonly definition: string;

  /** A record that lacks the `shape` is damaged, and counts as missing. */
  constructor(
    private readonly name: string,
    private readonly shape: z.ZodType = SHAPES.record,
  ) {
    this.definition = `CREATE TABLE ${name} (child TEXT PRIMARY KEY, body TEXT NOT NULL); ${prunedWithChild(name)}`;
  }

  get({ database }: Stores, child: string): Row | undefined {
    const body = database.body(`${this.name} WHERE child = ?`, child);
    return body && decode<Row>(body, this.shape);
  }

  set({ database }: Stores, child: string, row: Row): void {
    database.write(`REPLACE INTO ${this.name} VALUES (?, ?)`, child, JSON.stringify(row));
  }

  delete({ database }: Stores, child: string): void {
    database.write(`DELETE FROM ${this.name} WHERE child = ?`, child);
  }
}

/** The statement that has a table's rows go with their `child`. A foreign key would break the store on a late write. */
export function prunedWithChild(table: string): string {
  return `CREATE TRIGGER ${table}_pruned AFTER DELETE ON children BEGIN DELETE FROM ${table} WHERE child = old.id; END`;
}
