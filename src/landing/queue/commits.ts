import type { Merge } from "../../records.js";
import { prunedWithChild, type Stores } from "../../store/child-table.js";

export const COMMITS_TABLE = `
  CREATE TABLE commits (child TEXT NOT NULL, body TEXT NOT NULL);
  CREATE INDEX commits_by_child ON commits (child);
  ${prunedWithChild("commits")}`;

export type Landed = Merge & { state: "merged" };

/** What a child has landed, oldest first. Nothing that the child does later takes any of it back. */
export function landedCommits(stores: Stores, child: string): Landed[] {
  return rowsOf(stores, child).map(({ merge }) => merge);
}

/** Whether the child's work landed during that run, or before the next. */
export function hasLandedIn(stores: Stores, child: string, run: number): boolean {
  return rowsOf(stores, child).some((row) => row.run === run);
}

export function hasLandedOn({ database }: Stores, branch: string): boolean {
  const sql = "SELECT 1 FROM commits WHERE CASE WHEN json_valid(body) THEN body ->> '$.merge.branch' END = ?";
  return database.get(sql, branch) !== undefined;
}

export function addCommit({ database }: Stores, merge: Landed, run: number): void {
  database.write("INSERT INTO commits VALUES (?, ?)", merge.child, JSON.stringify({ merge, run }));
}

function rowsOf({ database }: Stores, child: string): { merge: Landed; run: number }[] {
  const rows = database.bodies<{ merge: Landed; run: number }>("commits WHERE child = ? ORDER BY rowid", child);
  return rows.filter(({ merge }) => Array.isArray(merge?.files));
}
