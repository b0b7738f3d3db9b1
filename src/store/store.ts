import type { BroodError } from "../failures/errors.js";
import { isLive } from "../lifecycle/records.js";
import type { ChildFilter, ChildRow, Item, RunRow, Store } from "../lifecycle/store.js";
import type { TaskStore } from "../patterns/team.js";
import { Connection } from "./connection.js";
import type { Value } from "./sqlite.js";
import { Transcripts } from "./transcripts.js";

export interface OpenStore extends Store, TaskStore {
  /** Resolves if a write fails. From then on nothing is written, and every read throws. */
  readonly failed: Promise<BroodError>;
  /** Called at the very moment that it breaks. */
  onFault(listener: () => void): void;
  close(): Promise<void>;
}

export function openStore(path: string): OpenStore {
  const database = new Connection(path);
  const transcripts = new Transcripts(database);

  const many = <Row>(from: string, ...values: Value[]): Row[] =>
    database.all<{ body: string }>(`SELECT body FROM ${from}`, ...values).map(({ body }) => JSON.parse(body));
  const one = <Row>(from: string, ...values: Value[]): Row | undefined => {
    const row = database.get<{ body: string }>(`SELECT body FROM ${from}`, ...values);
    return row && JSON.parse(row.body);
  };
  const child = (id: string): ChildRow | undefined => one("children WHERE id = ?", id);

  return {
    failed: database.failed,
    onFault(listener) {
      database.onFault = listener;
    },
    saved: () => database.saved(),
    close: () => database.close(),

    child,
    addChild(row) {
      const sql =
        "INSERT INTO children (id, root, reports_to, name, group_id, live, body) VALUES (?, ?, ?, ?, ?, 1, ?)";
      database.write(
        sql,
        row.id,
        row.root,
        row.reportsTo,
        row.name ?? null,
        row.spec.group?.id ?? null,
        JSON.stringify(row),
      );
    },
    updateChild(id, changes) {
      const row = { ...child(id), ...changes } as ChildRow;
      const sql = "UPDATE children SET live = ?, body = ? WHERE id = ?";
      database.write(sql, isLive(row.state) ? 1 : 0, JSON.stringify(row), id);
    },
    children(filter) {
      const [where, ...values] = conditionFor(filter);
      return many(`children WHERE ${where} ORDER BY rowid`, ...values);
    },
    removeChildren(ids) {
      const gone = "(SELECT value FROM json_each(?))";
      const sender = "coalesce(body ->> '$.content.of.child', body ->> '$.content.from')";
      const rows = [
        `items WHERE inbox IN (SELECT 'child:' || value FROM ${gone})`,
        `items WHERE ${sender} IN ${gone}`,
        `messages WHERE child IN ${gone}`,
        `runs WHERE child IN ${gone}`,
        `children WHERE id IN ${gone}`,
      ];
      for (const from of rows) database.write(`DELETE FROM ${from}`, JSON.stringify(ids));
    },
    treeSize: (root) =>
      database.get<{ n: number }>(
        "SELECT count(*) AS n FROM children WHERE root = ? AND id != root AND group_id IS NULL",
        root,
      )?.n ?? 0,

    run: (id, number) => one<RunRow>("runs WHERE child = ? AND number = ?", id, number),
    saveRun(row) {
      database.write(
        "REPLACE INTO runs (child, number, body) VALUES (?, ?, ?)",
        row.child,
        row.number,
        JSON.stringify(row),
      );
    },

    append: (link) => transcripts.append(link),
    links: (id, after) => transcripts.links(id, after),
    lastPosition: (id) => transcripts.lastPosition(id),
    lastSaid: (id, run) => transcripts.lastSaid(id, run),
    text: (id, span) => transcripts.text(id, span),

    tasks: (team) => many("tasks WHERE team = ? ORDER BY id", team),
    saveTask: (team, task) =>
      database.write("REPLACE INTO tasks (team, id, body) VALUES (?, ?, ?)", team, task.id, JSON.stringify(task)),

    item: (id) => one<Item>("items WHERE id = ?", id),
    inbox: (address) => many("items WHERE inbox = ? AND state != 'taken' ORDER BY rowid", address),
    leasedItems: () => many("items INDEXED BY items_open WHERE state != 'taken' AND state = 'leased'"),
    saveItem(item) {
      database.write(
        `INSERT INTO items (id, inbox, state, body) VALUES (?, ?, ?, ?)
         ON CONFLICT (id) DO UPDATE SET state = excluded.state, body = excluded.body`,
        item.id,
        item.to,
        item.state,
        JSON.stringify(item),
      );
    },
  };
}

function conditionFor(filter: ChildFilter): [string, ...Value[]] {
  if (typeof filter === "string") return [filter === "live" ? "live = 1" : "1"];
  if ("prefix" in filter) return ["id >= ? AND id < ?", filter.prefix, `${filter.prefix}~`];
  if ("group" in filter) return ["group_id = ?", filter.group];
  if ("reportsTo" in filter) return ["reports_to = ?", filter.reportsTo];
  if (!("root" in filter)) return ["name = ?", filter.name];
  return filter.name === undefined ? ["root = ?", filter.root] : ["root = ? AND name = ?", filter.root, filter.name];
}
