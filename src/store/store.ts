import {
  addressOf,
  type ChildFilter,
  type ChildRow,
  type Damage,
  isLive,
  type RunRow,
  type Store,
} from "../lifecycle/index.js";
import type { Connection } from "./connection.js";
import { BODY, type Bytes, decode, SHAPES } from "./decode.js";
import { InboxItems } from "./inbox-items.js";
import { RowCache } from "./row-cache.js";
import type { Value } from "./sqlite.js";
import { type ChildColumns, standInChild, standInRun } from "./stand-ins.js";
import { Transcripts } from "./transcripts.js";

/** The lifecycle's records, in the tables of that database. */
export function storeOn(database: Connection): Store {
  const transcripts = new Transcripts(database);
  const items = new InboxItems(database);
  const children = new RowCache<ChildRow>(database, {
    shape: SHAPES.child,
    body: (id) => database.body("children WHERE id = ?", id),
    standIn: (id) => selectChildren("id = ?", id)[0],
  });
  const runs = new RowCache<RunRow>(database, {
    shape: SHAPES.run,
    body: (key) => runBody(...runOf(key)),
    standIn: (key) => lostRun(...runOf(key)),
    missing: (key) => lostRun(...runOf(key)),
  });

  function selectChildren(where: string, ...values: Value[]): ChildRow[] {
    const sql = `SELECT id, root, reports_to, name, live, ${BODY} FROM children WHERE ${where} ORDER BY rowid`;
    const rows = database.all<ChildColumns>(sql, ...values);
    return rows.map((row) => decode<ChildRow>(row.body, SHAPES.child) ?? standInChild(database, row));
  }

  function runBody(id: string, number: number): Bytes | undefined {
    return database.body("runs WHERE child = ? AND number = ?", id, number);
  }

  function lostRun(id: string, number: number): RunRow | undefined {
    const child = children.shared(id);
    if (!child || number < 1 || number > child.run) return undefined;
    return standInRun(database, child, number, transcripts.lastSaid(id, number));
  }

  function* damageOf({ id: child, run, damaged }: ChildRow): Generator<Damage> {
    if (damaged) yield { record: "child", child };
    for (let number = 1; number <= run; number++) {
      const row = decode<RunRow>(runBody(child, number), SHAPES.run) ?? lostRun(child, number);
      if (row?.damaged) yield { record: "run", child, number };
    }
    for (const number of transcripts.gaps(child)) yield { record: "message", child, number };
  }

  function saveChild(row: ChildRow): void {
    const { id, root, reportsTo, name = null, spec, state } = row;
    const sql = `INSERT INTO children (id, root, reports_to, name, group_id, live, state, agent, body)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
                 SET live = excluded.live, state = excluded.state, agent = excluded.agent, body = excluded.body`;
    const columns = [id, root, reportsTo, name, spec.group?.id ?? null, isLive(state) ? 1 : 0, state, spec.agent];
    children.save(id, row, (body) => database.write(sql, ...columns, body));
  }

  return {
    saved: () => database.saved(),

    child: (id) => children.shared(id),
    addChild(row) {
      saveChild(row);
      transcripts.noteEmpty(row.id);
      items.noteEmpty(addressOf(row.id));
    },
    updateChild(id, changes) {
      const row = children.shared(id);
      if (row) saveChild({ ...row, ...changes });
    },
    children(filter) {
      children.flush();
      return selectChildren(...conditionFor(filter));
    },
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
      for (const table of [children, runs, items, transcripts]) table.forget();
      for (const from of rows) database.write(`DELETE FROM ${from}`, JSON.stringify(ids));
    },
    treeSize(root) {
      const sql = `SELECT count(*) AS n FROM children WHERE root = ? AND id != root AND group_id IS NULL
                   AND CASE WHEN json_valid(body) THEN body ->> '$.spec.partOfParent' END IS NOT 1`;
      children.flush();
      return database.get<{ n: number }>(sql, root)?.n ?? 0;
    },

    run: (child, number) => runs.copy(JSON.stringify([child, number])),
    saveRun(row) {
      const key = [row.child, row.number];
      const sql = "REPLACE INTO runs (child, number, ended_at, body) VALUES (?, ?, ?, ?)";
      const columns = [...key, row.endedAt ?? null];
      runs.save(JSON.stringify(key), row, (body) => database.write(sql, ...columns, body));
    },

    append: (link) => transcripts.append(link),
    links: (id, after) => transcripts.links(id, after),
    lastPosition: (id) => transcripts.lastPosition(id),
    lastSaid: (id, run) => transcripts.lastSaid(id, run),
    text: (id, span, longest) => transcripts.text(id, span, longest),
    reportsEntered: (id) => transcripts.reportsEntered(id),

    item: (id) => items.get(id),
    inbox: (address) => items.inbox(address),
    openInboxes: (prefix) => items.openInboxes(prefix),
    leasedItems: () => items.leased(),
    saveItem: (item) => items.save(item),

    damage() {
      database.flush();
      return selectChildren("1").flatMap((child) => [...damageOf(child)]);
    },
    damagedItems: () => items.damaged(),
    clearItem: (id) => items.clear(id),
  };
}

function runOf(key: string): [child: string, number: number] {
  return JSON.parse(key);
}

function conditionFor(filter: ChildFilter): [string, ...Value[]] {
  if (typeof filter === "string") return [filter === "live" ? "live = 1" : "1"];
  if ("prefix" in filter) return ["id >= ? AND id < ?", filter.prefix, `${filter.prefix}~`];
  if ("reportsTo" in filter) return ["reports_to = ?", filter.reportsTo];
  if (!("root" in filter)) return ["name = ?", filter.name];
  return filter.name === undefined ? ["root = ?", filter.root] : ["root = ? AND name = ?", filter.root, filter.name];
}
