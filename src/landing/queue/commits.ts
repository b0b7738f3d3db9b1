import type { Merge } from "../../records.js";
import { prunedWithChild, type Stores } from "../../store/child-table.js";

export const COMMITS_TABLE = `
  CREATE TABLE commits (child TEXT NOT NULL, body TEXT NOT NULL);
  CREATE INDEX commits_by_child ON commits (child);
  ${prunedWithChild("commits")}`;

export type Landed = Merge & { state: "merged" };

export interface CommitRow {
  merge: Landed;
  run: number;
  /** The commit that it landed as, if the branch now has the work in another's, such as a squash. */
  original?: string;
}

/** What a child has landed, oldest first. Only a rebuild of the branch takes any of it back. */
export function landedCommits(stores: Stores, child: string): Landed[] {
  return commitRowsOf(stores, child).map(({ merge }) => merge);
}

/** Whether the child's work landed during that run, or before the next. */
export function hasLandedIn(stores: Stores, child: string, run: number): boolean {
  return commitRowsOf(stores, child).some((row) => row.run === run);
}

export function hasLandedOn({ database }: Stores, branch: string): boolean {
  const sql = "SELECT 1 FROM commits WHERE CASE WHEN json_valid(body) THEN body ->> '$.merge.branch' END = ?";
  return database.get(sql, branch) !== undefined;
}

export function addCommit({ database }: Stores, row: CommitRow): void {
  database.write("INSERT INTO commits VALUES (?, ?)", row.merge.child, JSON.stringify(row));
}

export function replaceCommits(stores: Stores, child: string, rows: CommitRow[]): void {
  stores.database.write("DELETE FROM commits WHERE child = ?", child);
  for (const row of rows) addCommit(stores, row);
}

/** The commit that has this landing's change and nothing else. */
export function ownCommitOf({ merge, original }: CommitRow): string {
  return original ?? merge.commit;
}

export function commitRowsOf({ database }: Stores, child: string): CommitRow[] {
  const rows = database.bodies<CommitRow>("commits WHERE child = ? ORDER BY rowid", child);
  return rows.filter(({ merge }) => Array.isArray(merge?.files));
}
