// The trees on which a setup and a check have passed, so that a night does not begin by trying them again.
import { createHash } from "node:crypto";
import { Git } from "../../system/git.js";
import { conditionsOf, type ScratchCommand, type Site } from "./scratch.js";

export const PASSES_TABLE = "CREATE TABLE passed_checks (digest TEXT NOT NULL UNIQUE)";

const MOST_KEPT = 500;

export async function rememberPass(site: Site, commit: string, command: ScratchCommand): Promise<void> {
  const { database } = site.core;
  database.write("INSERT OR REPLACE INTO passed_checks VALUES (?)", await digestOf(site, commit, command));
  database.write("DELETE FROM passed_checks WHERE rowid <= (SELECT max(rowid) FROM passed_checks) - ?", MOST_KEPT);
}

export async function hasPassed(site: Site, commit: string, command: ScratchCommand): Promise<boolean> {
  const digest = await digestOf(site, commit, command);
  return site.core.database.get("SELECT 1 FROM passed_checks WHERE digest = ?", digest) !== undefined;
}

async function digestOf(site: Site, commit: string, { script, folder = "" }: ScratchCommand): Promise<string> {
  const tree = await Git.ofRepository(site.worktree.repository, site.env).treeOf(commit);
  return createHash("sha256")
    .update(JSON.stringify([tree, script, folder, conditionsOf(site)]))
    .digest("hex");
}
