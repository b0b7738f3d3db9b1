import { createHash } from "node:crypto";
import { resolve } from "node:path";
import { projectOf } from "../config/project.js";
import { childrenBelow } from "../features/children.js";
import { type Call, type Core, optionsOf } from "../features/feature.js";
import { spentByJob } from "../features/usage/index.js";
import { addressOf, BroodError, type ChildRow, isLive, isoTime, type Job, someOf } from "../lifecycle/index.js";

/**
 * A key is stored as its digest, so it may be any text. `state` and `merged` are kept here, so that no count reads a
 * child.
 */
export const JOB_TABLES = `
  CREATE TABLE jobs (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, project TEXT NOT NULL, createdAt INTEGER NOT NULL, source TEXT,
    UNIQUE (name, project)
  );
  CREATE TABLE job_children (
    child TEXT NOT NULL UNIQUE, job TEXT NOT NULL, key TEXT NOT NULL, state TEXT NOT NULL, merged INTEGER NOT NULL DEFAULT 0,
    UNIQUE (job, key)
  );
  CREATE INDEX job_children_by_state ON job_children (job, state, merged);
  CREATE TABLE follow_up_keys (
    child TEXT NOT NULL, key TEXT NOT NULL, item TEXT NOT NULL, prompt TEXT NOT NULL, PRIMARY KEY (child, key)
  ) WITHOUT ROWID`;

export interface JobRow {
  id: string;
  name: string;
  project: string;
  createdAt: number;
  /** For a job that is named after a map's file: what that file is known again by. */
  source: string | null;
}

export interface JobOptions {
  /** Its descendants have this too, so that their events and their spending are the job's. */
  job?: string;
  /** Only a child of the job itself has these: the job's id, its key if it was given one, and its prompt's digest. */
  member?: { job: string; key?: string; prompt: string };
}

export function digestOf(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16);
}

export function jobsWhere({ database }: Core, fields: Partial<Omit<JobRow, "createdAt">> = {}): JobRow[] {
  const where = ["1", ...Object.keys(fields).map((column) => `${column} = ?`)].join(" AND ");
  return database.all<JobRow>(`SELECT * FROM jobs WHERE ${where} ORDER BY rowid`, ...Object.values(fields));
}

/** The job of that name in that project, made if there is none. */
export function openJob(core: Core, name: string, project: string, ofMap?: Pick<JobRow, "id" | "source">): JobRow {
  const [known] = jobsWhere(core, { name, project });
  if (known) return known;
  const { id = digestOf(name, project), source = null } = ofMap ?? {};
  const createdAt = core.life.clock.now();
  core.database.write("INSERT INTO jobs VALUES (?, ?, ?, ?, ?)", id, name, project, createdAt, source);
  return { id, name, project, createdAt, source };
}

/** The job of that name in the project of `cwd`. Without `cwd`: in the caller's project, or else the only one. */
export function findJob(call: Call & Core, name: string, cwd?: string): JobRow {
  const named = jobsWhere(call, { name });
  const here = projectOf(call.originalDirectory(resolve(call.cwd, cwd ?? ".")));
  const job = named.length === 1 && cwd === undefined ? named[0] : named.find(({ project }) => project === here);
  if (job) return job;
  if (named.length === 0 || cwd !== undefined) {
    const where = cwd === undefined ? "" : ` in ${here}`;
    throw new BroodError("not_found", `There is no job "${name}"${where}. \`brood jobs\` lists them.`);
  }
  const projects = someOf(
    named.map(({ project }) => project),
    5,
  );
  throw new BroodError("usage", `Several projects have a job "${name}". Run this in one of them: ${projects}.`);
}

/** In the order in which they joined. A child that asks sees only its own descendants. */
export function childrenOf(call: Call & Core, job: JobRow): ChildRow[] {
  const { child: self } = call.actor();
  const rows = call.database.all<{ child: string }>(
    "SELECT child FROM job_children WHERE job = ? ORDER BY rowid",
    job.id,
  );
  return rows
    .flatMap(({ child }) => call.life.store.child(child) ?? [])
    .filter((row) => !self || row.ancestors.includes(self));
}

/** Its children, each followed by its descendants. */
export function treesOf(call: Call & Core, job: JobRow): ChildRow[] {
  const trees = childrenOf(call, job).flatMap((row) => [row, ...childrenBelow(call.life, addressOf(row.id))]);
  return [...new Map(trees.map((row) => [row.id, row])).values()];
}

export function childWithKey({ database, life }: Core, job: JobRow, key: string): ChildRow | undefined {
  const row = database.get<{ child: string }>("SELECT child FROM job_children WHERE job = ? AND key = ?", job.id, key);
  const child = row && life.store.child(row.child);
  return child?.damaged ? undefined : child;
}

/** The digests of the keys that have a child. */
export function keysIn({ database }: Core, job: JobRow): Set<string> {
  const rows = database.all<{ key: string }>("SELECT key FROM job_children WHERE job = ?", job.id);
  return new Set(rows.map(({ key }) => key));
}

/** It takes the place of any child that had this key. */
export function joinJob({ database }: Core, job: JobRow, key: string, { id, state }: ChildRow): void {
  const sql =
    "REPLACE INTO job_children VALUES (?1, ?2, ?3, ?4, coalesce((SELECT merged FROM job_children WHERE child = ?1), 0))";
  database.write(sql, id, job.id, key, isLive(state) ? "live" : state);
}

export function leaveJobs({ database }: Core, children: string[]): void {
  database.write("DELETE FROM job_children WHERE child IN (SELECT value FROM json_each(?))", JSON.stringify(children));
}

export function dropEmptyJobs({ database }: Core): void {
  database.write("DELETE FROM jobs WHERE NOT EXISTS (SELECT 1 FROM job_children WHERE job = jobs.id)");
}

/** The id of the job that it is a child of. */
export function jobOf(child: ChildRow): string | undefined {
  return optionsOf<JobOptions>(child).member?.job;
}

export function summaryOf(core: Core, { id, name, project, createdAt }: JobRow): Job {
  const groups = core.database.all<{
    state: "live" | "completed" | "failed" | "cancelled";
    count: number;
    merged: number;
  }>("SELECT state, count(*) AS count, sum(merged) AS merged FROM job_children WHERE job = ? GROUP BY state", id);
  const usage = spentByJob(core, name, project, createdAt);
  const counts = { live: 0, completed: 0, failed: 0, cancelled: 0, merged: 0 };
  for (const { state, count, merged } of groups)
    Object.assign(counts, { [state]: count, merged: counts.merged + merged });
  return { name, project, createdAt: isoTime(createdAt), ...(usage && { usage }), ...counts };
}
