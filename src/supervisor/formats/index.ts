import { DONE_TABLE, PULL_REQUEST_TABLES, TASKS_TABLE, WAITS_TABLE } from "../../jobs/index.js";
import {
  COMMITS_TABLE,
  MOVES_TABLE,
  PASSES_TABLE,
  QUEUE_TABLE,
  REBUILDS_TABLE,
  VERDICTS_TABLE,
} from "../../landing/index.js";
import type { Migrations } from "../../store/migrations.js";
import { OLD_TIPS_TABLE, WORKTREES } from "../../worktrees/index.js";
import { features } from "../features.js";
import { upgradeToFormat3 } from "./format-3.js";

/** The layers' tables of format 2. Those that format 3 replaces are dropped there. */
const FORMAT_2 = `
  CREATE TABLE scratch_worktrees (path TEXT PRIMARY KEY, repository TEXT NOT NULL);
  CREATE TABLE landings (child TEXT PRIMARY KEY, top TEXT NOT NULL, body TEXT NOT NULL);
  CREATE TABLE merge_requests (child TEXT NOT NULL UNIQUE, body TEXT NOT NULL);
  CREATE TABLE jobs (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, project TEXT NOT NULL, createdAt INTEGER NOT NULL, source TEXT,
    UNIQUE (name, project)
  );
  CREATE TABLE job_children (child TEXT NOT NULL UNIQUE, job TEXT NOT NULL, key TEXT NOT NULL);
  CREATE TABLE follow_up_keys (
    child TEXT NOT NULL, key TEXT NOT NULL, item TEXT NOT NULL, prompt TEXT NOT NULL, PRIMARY KEY (child, key)
  ) WITHOUT ROWID`;

const TABLES_3 = [
  WORKTREES.definition,
  VERDICTS_TABLE,
  QUEUE_TABLE,
  MOVES_TABLE,
  COMMITS_TABLE,
  TASKS_TABLE,
  WAITS_TABLE,
  DONE_TABLE,
  PASSES_TABLE,
  REBUILDS_TABLE,
  OLD_TIPS_TABLE,
  PULL_REQUEST_TABLES,
];
const FORMAT_3 = `${TABLES_3.join(";")}; ${["groupId", "origin", "stamp"].map((column) => `ALTER TABLE jobs ADD COLUMN ${column} TEXT`).join(";")}`;

/** Within a format, the tables are made first, and then the records of the last one are moved into them. */
export const MIGRATIONS: Migrations[] = [
  ...features.map((feature) => feature.migrations ?? {}),
  { 2: FORMAT_2, 3: FORMAT_3 },
  { 3: upgradeToFormat3 },
];
