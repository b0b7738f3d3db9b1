import type { Address, ChildFilter, ChildRow, Damage, Item, RunRow, Store } from "../lifecycle/index.js";
import { isLive } from "../lifecycle/index.js";
import type { Connection } from "./connection.js";
import { BODY, decode, SHAPES } from "./decode.js";
import type { Value } from "./sqlite.js";
import { type ChildColumns, type ItemColumns, standInChild, standInItem, standInRun } from "./stand-ins.js";
import { Transcripts } from "./transcripts.js";

const CHILDREN = `SELECT id, root, reports_to, name, live, ${BODY} FROM children`;
const ITEMS = `SELECT id, inbox, state, ${BODY} FROM items`;

/** The lifecycle's records, in the tables of that database. */
export function storeOn(database: Connection): Store {
  const transcripts = new Transcripts(database);

  function childWithId(id: string): ChildRow | undefined {
    const row = database.get<ChildColumns>(`${CHILDREN} WHERE id = ?`, id);
    return row && childIn(row);
  }

  function selectChildren(where: string, ...values: Value[]): ChildRow[] {
    return database.all<ChildColumns>(`${CHILDREN} WHERE ${where} ORDER BY rowid`, ...values).map(childIn);
  }

  function childIn(row: ChildColumns): ChildRow {
    return decode<ChildRow>(row.body, SHAPES.child) ?? standInChild(database, row);
  }

  /** A run that the child has had gets a stand-in if its row is damaged or missing. */
  function runOf(id: string, number: number): RunRow | undefined {
    const run = decode<RunRow>(database.body("runs WHERE child = ? AND number = ?", id, number), SHAPES.run);
    if (run) return run;
    const child = childWithId(id);
    if (!child || number < 1 || number > child.run) return undefined;
    return standInRun(database, child, number, transcripts.lastSaid(id, number));
  }

  function selectItems(clauses: string, ...values: Value[]): Item[] {
    const rows = database.all<ItemColumns>(`${ITEMS} ${clauses}`, ...values);
    return rows.map((row) => decode<Item>(row.body, SHAPES.item) ?? standInItem(row));
  }

  function* damageOf({ id: child, run, damaged }: ChildRow): Generator<Damage> {
    if (damaged) yield { record: "child", child };
    for (let number = 1; number <= run; number++) {
      if (runOf(child, number)?.damaged) yield { record: "run", child, number };
    }
    for (const number of transcripts.gaps(child)) yield { record: "message", child, number };
  }

  function saveChild(row: ChildRow): void {
    const { id, root, reportsTo, name = null, spec, state } = row;
    const sql = `INSERT INTO children (id, root, reports_to, name, group_id, live, state, agent, body)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
                 SET live = excluded.live, state = excluded.state, agent = excluded.agent, body = excluded.body`;
    const columns = [id, root, reportsTo, name, spec.group?.id ?? null, isLive(state) ? 1 : 0, state, spec.agent];
    database.write(sql, ...columns, JSON.stringify(row));
  }

  function saveItem(item: Item): void {
    const sql = `INSERT INTO items (id, inbox, state, body) VALUES (?, ?, ?, ?)
                 ON CONFLICT (id) DO UPDATE SET state = excluded.state, body = excluded.body`;
    database.write(sql, item.id, item.to, item.state, JSON.stringify(item));
  }

  return {
    saved: () => database.saved(),

    child: childWithId,
    addChild: saveChild,
    updateChild(id, changes) {
      const row = childWithId(id);
      if (row) saveChild({ ...row, ...changes });
    },
    children: (filter) => selectChildren(...conditionFor(filter)),
    removeChildren(ids) {
      const gone = "(SELECT value FROM json_each(?))";
      // A report's id begins with its child's. `->>` fails on a body that is damaged.
      const sender = `CASE WHEN instr(id, '.') THEN substr(id, 1, instr(id, '.') - 1)
                           WHEN json_valid(body) THEN body ->> '$.content.from' END`;
      const rows = [
        `items WHERE inbox IN (SELECT 'child:' || value FROM ${gone})`,
        `items WHERE ${sender} IN ${gone}`,
        `messages WHERE child IN ${gone}`,
        `runs WHERE child IN ${gone}`,
        `children WHERE id IN ${gone}`,
      ];
      database.flush();
      for (const from of rows) database.write(`DELETE FROM ${from}`, JSON.stringify(ids));
    },
    treeSize(root) {
      const sql = `SELECT count(*) AS n FROM children WHERE root = ? AND id != root AND group_id IS NULL
                   AND CASE WHEN json_valid(body) THEN body ->> '$.spec.partOfParent' END IS NOT 1`;
      return database.get<{ n: number }>(sql, root)?.n ?? 0;
    },

    run: runOf,
    saveRun(row) {
      const sql = "REPLACE INTO runs (child, number, ended_at, body) VALUES (?, ?, ?, ?)";
      database.write(sql, row.child, row.number, row.endedAt ?? null, JSON.stringify(row));
    },

    append: (link) => transcripts.append(link),
    links: (id, after) => transcripts.links(id, after),
    lastPosition: (id) => transcripts.lastPosition(id),
    lastSaid: (id, run) => transcripts.lastSaid(id, run),
    text: (id, span, longest) => transcripts.text(id, span, longest),
    reportsEntered: (id) => transcripts.reportsEntered(id),

    item: (id) => selectItems("WHERE id = ?", id)[0],
    saveItem,
    inbox: (address) => selectItems("WHERE inbox = ? AND state != 'taken' ORDER BY rowid", address),
    openInboxes(prefix) {
      const sql = "SELECT DISTINCT inbox FROM items WHERE inbox >= ? AND inbox < ? AND state != 'taken'";
      return database.all<{ inbox: Address }>(sql, prefix, `${prefix}~`).map(({ inbox }) => inbox);
    },
    leasedItems: () => selectItems("INDEXED BY items_open WHERE state != 'taken' AND state = 'leased'"),

    damage: () => selectChildren("1").flatMap((child) => [...damageOf(child)]),
    damagedItems: () =>
      database.all<ItemColumns>(ITEMS).flatMap((row) => (decode(row.body, SHAPES.item) ? [] : standInItem(row))),
    clearItem(id) {
      const [item] = selectItems("WHERE id = ?", id);
      if (item?.content.type === "report") saveItem(item);
      else database.write("DELETE FROM items WHERE id = ?", id);
    },
  };
}

function conditionFor(filter: ChildFilter): [string, ...Value[]] {
  if (typeof filter === "string") return [filter === "live" ? "live = 1" : "1"];
  if ("prefix" in filter) return ["id >= ? AND id < ?", filter.prefix, `${filter.prefix}~`];
  if ("reportsTo" in filter) return ["reports_to = ?", filter.reportsTo];
  if (!("root" in filter)) return ["name = ?", filter.name];
  return filter.name === undefined ? ["root = ?", filter.root] : ["root = ? AND name = ?", filter.root, filter.name];
}
