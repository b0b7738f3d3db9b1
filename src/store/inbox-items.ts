import type { Address, Item } from "../lifecycle/index.js";
import { BoundedMap } from "./bounded-map.js";
import type { Connection } from "./connection.js";
import { Rows } from "./row-cache.js";

/** One query reads a longer inbox faster than its items can be looked up. */
const LONGEST_INBOX = 16;

/** The items table. An inbox that was seen empty is followed in memory from then on, while it stays short. */
export class Items {
  readonly #rows: Rows<Item>;
  readonly #inboxes = new BoundedMap<Address, Set<string>>();

  constructor(private readonly database: Connection) {
    this.#rows = new Rows(database, (id) => database.body("items WHERE id = ?", id));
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
    const items = this.database.bodies<Item>("items WHERE inbox = ? AND state != 'taken' ORDER BY rowid", address);
    if (items.length === 0) this.noteEmpty(address);
    return items;
  }

  noteEmpty(address: Address): void {
    this.#inboxes.set(address, new Set());
  }

  leased(): Item[] {
    this.#rows.flush();
    return this.database.bodies("items INDEXED BY items_open WHERE state != 'taken' AND state = 'leased'");
  }

  /** For before a statement that changes the table. */
  forget(): void {
    this.#rows.forget();
    this.#inboxes.clear();
  }
}
