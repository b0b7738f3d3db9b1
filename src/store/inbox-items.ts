import type { Address, Item } from "../lifecycle/index.js";
import { BoundedMap } from "./bounded-map.js";
import type { Connection } from "./connection.js";
import { BODY, decode, SHAPES } from "./decode.js";
import { RowCache } from "./row-cache.js";
import type { Value } from "./sqlite.js";
import { type ItemColumns, standInItem } from "./stand-ins.js";

/** One query reads a longer inbox faster than its items can be looked up. */
const LONGEST_INBOX = 16;

/** The items table. An inbox that was seen empty is followed in memory from then on, while it stays short. */
export class InboxItems {
  readonly #rows: RowCache<Item>;
  readonly #inboxes = new BoundedMap<Address, Set<string>>();

  constructor(private readonly database: Connection) {
    this.#rows = new RowCache(database, {
      shape: SHAPES.item,
      body: (id) => database.body("items WHERE id = ?", id),
      standIn: (id) => this.#select("WHERE id = ?", id)[0],
    });
  }

  get(id: string): Item | undefined {
    return this.#rows.copy(id);
  }

  save(item: Item): void {
    const { id, to, state } = item;
    const sql = `INSERT INTO items (id, inbox, state, body) VALUES (?, ?, ?, ?)
                 ON CONFLICT (id) DO UPDATE SET state = excluded.state, body = excluded.body`;
    this.#rows.save(id, item, (body) => this.database.write(sql, id, to, state, body));

    const open = this.#inboxes.get(to);
    if (!open) return;
    if (state === "taken") open.delete(id);
    // An item that comes back keeps its old place, which only the table knows.
    else if (open.size >= LONGEST_INBOX || (item.enteredRun !== undefined && !open.has(id))) this.#inboxes.delete(to);
    else open.add(id);
  }

  inbox(address: Address): Item[] {
    this.database.requireSound();
    const open = this.#inboxes.get(address);
    if (open) return [...open].map((id) => this.get(id) as Item);
    this.#rows.flush();
    const items = this.#select("WHERE inbox = ? AND state != 'taken' ORDER BY rowid", address);
    if (items.length === 0) this.noteEmpty(address);
    return items;
  }

  openInboxes(prefix: Address): Address[] {
    this.#rows.flush();
    const sql = "SELECT DISTINCT inbox FROM items WHERE inbox >= ? AND inbox < ? AND state != 'taken'";
    return this.database.all<{ inbox: Address }>(sql, prefix, `${prefix}~`).map(({ inbox }) => inbox);
  }

  noteEmpty(address: Address): void {
    this.#inboxes.set(address, new Set());
  }

  leased(): Item[] {
    this.#rows.flush();
    return this.#select("INDEXED BY items_open WHERE state != 'taken' AND state = 'leased'");
  }

  /** The stand-ins of those that are damaged. */
  damaged(): Item[] {
    this.#rows.flush();
    const rows = this.database.all<ItemColumns>(`SELECT id, inbox, state, ${BODY} FROM items`);
    return rows.filter(({ body }) => !decode(body, SHAPES.item)).map(standInItem);
  }

  clear(id: string): void {
    const item = this.get(id);
    this.forget();
    if (item?.content.type === "report") this.save(item);
    else this.database.write("DELETE FROM items WHERE id = ?", id);
  }

  /** Empties the cache. Call it before any other statement changes the table. */
  forget(): void {
    this.#rows.forget();
    this.#inboxes.clear();
  }

  #select(where: string, ...values: Value[]): Item[] {
    const rows = this.database.all<ItemColumns>(`SELECT id, inbox, state, ${BODY} FROM items ${where}`, ...values);
    return rows.map((row) => decode<Item>(row.body, SHAPES.item) ?? standInItem(row));
  }
}
