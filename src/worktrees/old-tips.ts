// The refs that keep what a branch was before it was rebuilt, until they are pruned.
import { existsSync } from "node:fs";
import type { Environment } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { Git } from "../system/git.js";

export const OLD_TIPS_TABLE =
  "CREATE TABLE old_tips (repository TEXT NOT NULL, branch TEXT NOT NULL, ref TEXT NOT NULL, at INTEGER NOT NULL)";

export type OldTip = { repository: string; branch: string; ref: string };

export function rememberOldTip({ database, life }: Stores, { repository, branch, ref }: OldTip): void {
  database.write("INSERT INTO old_tips VALUES (?, ?, ?, ?)", repository, branch, ref, life.clock.now());
}

/** Removes those from before that time, and all but the newest of each branch. One that git refuses is tried next time. */
export async function pruneOldTips({ database }: Stores, before: number, env: Environment): Promise<void> {
  const sql = `SELECT rowid AS id, * FROM old_tips
               WHERE at <= ? OR rowid NOT IN (SELECT max(rowid) FROM old_tips GROUP BY repository, branch)`;
  for (const { id, repository, ref } of database.all<OldTip & { id: number }>(sql, before)) {
    const isGone =
      !existsSync(repository) ||
      (await Git.ofRepository(repository, env).attempt(["update-ref", "-d", ref])).code === 0;
    if (isGone) database.write("DELETE FROM old_tips WHERE rowid = ?", id);
  }
}
