import { createHash, randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { parse, resolve } from "node:path";
import { projectOf } from "../config/project.js";
import type { Call, Core } from "../features/feature.js";
import { BroodError, someOf } from "../lifecycle/index.js";

export interface JobRow {
  id: string;
  name: string;
  project: string;
  createdAt: number;
  /** For a job that is named after a map's file: what that file is known again by. */
  source: string | null;
  /** The group of its map's rows, which share a budget. Each fresh start has a new one. */
  groupId: string;
  /** Where its project was when it began, and what that folder is known again by after a move. */
  origin: string;
  stamp: string | null;
}

export function digestOf(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16);
}

export function jobsWhere({ database }: Core, fields: Partial<Omit<JobRow, "createdAt">> = {}): JobRow[] {
  const where = ["1", ...Object.keys(fields).map((column) => `${column} = ?`)].join(" AND ");
  return database.all<JobRow>(`SELECT * FROM jobs WHERE ${where} ORDER BY rowid`, ...Object.values(fields));
}

export function callersProject(call: Call & Core, cwd = "."): string {
  return projectOf(call.originalDirectory(resolve(call.cwd, cwd)));
}

/** The job of that name in that project, made if there is none. */
export function openJob(core: Core, name: string, project: string, ofMap?: Pick<JobRow, "id" | "source">): JobRow {
  const [known] = jobsWhere(core, { name, project });
  if (known) return known;
  const { id = randomUUID(), source = null } = ofMap ?? {};
  const job = {
    id,
    name,
    project,
    createdAt: core.life.clock.now(),
    source,
    groupId: randomUUID(),
    origin: project,
    stamp: stampOf(project),
  };
  core.database.write("INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", ...Object.values(job));
  return job;
}

/** A new folder may get the inode of one that was removed, but not its time of birth. */
export function stampOf(folder: string): string | null {
  const stats = statSync(folder, { bigint: true, throwIfNoEntry: false });
  return stats?.birthtimeNs ? `${stats.ino} ${stats.birthtimeNs}` : null;
}

/** Gives a job's map a new group, and so a new budget. */
export function regroup({ database }: Core, job: JobRow): void {
  job.groupId = randomUUID();
  database.write("UPDATE jobs SET groupId = ? WHERE id = ?", job.groupId, job.id);
}

/** Removes each job that has no task and remembers none, or `only` that one. */
export function dropEmptyJobs({ database }: Core, only?: JobRow): void {
  const sql = `DELETE FROM jobs WHERE ? IN (id, '') AND NOT EXISTS (SELECT 1 FROM job_tasks WHERE job = jobs.id)
               AND NOT EXISTS (SELECT 1 FROM done_tasks WHERE job = jobs.id)`;
  database.write(sql, only?.id ?? "");
}

/** The job of that name in the project of `cwd`. Without `cwd`: in the caller's project, or else the only one. */
export function findJob(call: Call & Core, name: string, cwd?: string): JobRow {
  const named = jobsWhere(call, { name });
  const here = callersProject(call, cwd);
  const job = named.length === 1 && cwd === undefined ? named[0] : named.find(({ project }) => project === here);
  if (job) return job;
  if (named.length === 0 || cwd !== undefined) {
    const where = cwd === undefined ? "" : ` in ${here}`;
    throw new BroodError("not_found", `There is no job "${name}"${where}. \`brood jobs\` lists them.`);
  }
  const projects = named.map(({ project }) => project);
  const advice = `Run this in one of them: ${someOf(projects, 5)}.`;
  throw new BroodError("usage", `Several projects have a job "${name}". ${advice}`);
}

/** A name for a job, after a file. One that a job has already will do only if that job `mayBeShared`. */
export function freeName(
  core: Core,
  path: string,
  project: string,
  mayBeShared: (job: JobRow) => boolean = () => false,
): string {
  const words = parse(path).name.match(/[\p{L}\p{N}_][\p{L}\p{M}\p{N}_]*/gu) ?? ["stdin"];
  const stem = [...words.join("-")].slice(0, 56).join("");
  for (let count = 1; ; count++) {
    const name = count === 1 ? stem : `${stem}-${count}`;
    if (jobsWhere(core, { name, project }).every(mayBeShared)) return name;
  }
}

/** Oldest first. A plan's job whose children have all been pruned is kept, and is not among these. */
export function jobsWithTasks(core: Core): JobRow[] {
  return jobsWhere(core).filter(({ id }) => core.database.get("SELECT 1 FROM job_tasks WHERE job = ?", id));
}
