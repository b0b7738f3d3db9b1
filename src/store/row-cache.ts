import type { z } from "zod";
import { BoundedMap } from "./bounded-map.js";
import type { Connection } from "./connection.js";
import { type Bytes, decode, textOf } from "./decode.js";

const LONGEST_KEPT = 8000;

interface Table<Row> {
  shape: z.ZodType;
  body(key: string): Bytes | undefined;
  /** What takes the place of a row that is damaged. */
  standIn(key: string): Row | undefined;
  /** And of one that is missing, if anything does. */
  missing?(key: string): Row | undefined;
}

interface Entry<Row> {
  body: string;
  parsed?: Row;
}

/**
 * A table's rows by key. Those used lately are read from memory, and one that changes many times in a tick is written
 * once, before the commit. So any other statement on the table must come after a `flush`.
 */
export class RowCache<Row> {
  readonly #recent = new BoundedMap<string, Entry<Row>>();
  readonly #unwritten = new Map<string, { entry: Entry<Row>; write(body: string): void }>();

  constructor(
    private readonly database: Connection,
    private readonly table: Table<Row>,
  ) {
    database.beforeCommit(() => this.flush());
  }

  /** Every reader gets the same object, and must leave it as it is. */
  shared(key: string): Row | undefined {
    const entry = this.#find(key);
    if (entry) entry.parsed ??= JSON.parse(entry.body);
    return entry?.parsed;
  }

  copy(key: string): Row | undefined {
    const entry = this.#find(key);
    return entry && JSON.parse(entry.body);
  }

  /** Only a tick's last `write` for a key is called, in the place of its first. */
  save(key: string, row: Row, write: (body: string) => void): void {
    const entry = { body: JSON.stringify(row) };
    this.database.begin();
    this.#unwritten.set(key, { entry, write });
    this.#keep(key, entry);
  }

  flush(): void {
    for (const { entry, write } of this.#unwritten.values()) write(entry.body);
    this.#unwritten.clear();
  }

  /** Empties the cache. Call it before any other statement changes the table. */
  forget(): void {
    this.flush();
    this.#recent.clear();
  }

  #find(key: string): Entry<Row> | undefined {
    this.database.requireSound();
    const known = this.#recent.get(key) ?? this.#unwritten.get(key)?.entry;
    if (known) return known;
    const bytes = this.table.body(key);
    if (bytes === undefined) return this.#keepStandIn(key, this.table.missing?.(key));
    const body = textOf(bytes);
    const parsed = decode<Row>(body, this.table.shape);
    return parsed ? this.#keep(key, { body, parsed }) : this.#keepStandIn(key, this.table.standIn(key));
  }

  #keepStandIn(key: string, parsed: Row | undefined): Entry<Row> | undefined {
    return parsed && this.#keep(key, { body: JSON.stringify(parsed), parsed });
  }

  #keep(key: string, entry: Entry<Row>): Entry<Row> {
    if (entry.body.length <= LONGEST_KEPT) this.#recent.set(key, entry);
    else this.#recent.delete(key);
    return entry;
  }
}
