// Moves what formats 1 and 2 kept among a child's options and on its runs into the tables of format 3. Only this file
// knows those shapes. A record that is damaged is passed over, and stays as it is.

import type { ZodType } from "zod";
import { projectOf } from "../../config/project.js";
import { digestOf } from "../../jobs/index.js";
import type { ChildRow, RunRow } from "../../lifecycle/index.js";
import type { Merge } from "../../records.js";
import { BODY, type Bytes, decode, SHAPES } from "../../store/decode.js";
import type { Database, Statement, Value } from "../../store/sqlite.js";
import { Git } from "../../system/git.js";
import type { Worktree } from "../../worktrees/index.js";

type OldWorktree = Pick<Worktree, "repository" | "source" | "base" | "stage"> & { shelf: string; furnished?: string };
type OldTerms = { branch: string; named?: boolean; check?: string; resolve?: boolean };
type OldRequest = { terms?: OldTerms; address?: string };
type OldWork = { from: string; head: string; tree: string };

interface OldOptions {
  project?: string;
  job?: string;
  review?: string;
  worktree?: OldWorktree;
  worktreeMade?: OldWorktree;
  beganOn?: string;
  mergeTerms?: OldTerms;
  member?: { key?: string; prompt: string };
  row?: { key: string; number: number; values?: string };
  isReviewer?: boolean;
  granted?: unknown[];
  fallbacksUsed?: number;
  guestBounds?: object;
  spans?: object;
}

interface OldRun extends RunRow {
  objections?: string[];
  verdict?: Merge;
  merging?: { terms?: OldTerms; judged?: number; landed?: OldWork };
}

type Place = { job: string; digest: string };
type OldChild = ChildRow & { spec: { options: OldOptions } };

export function upgradeToFormat3(database: Database): void {
  const sql = new Statements(database);
  database.exec("UPDATE jobs SET groupId = id, origin = project; DROP TRIGGER IF EXISTS messages_are_final");
  for (const { id } of sql.all<{ id: string }>("SELECT id FROM children ORDER BY rowid")) {
    const [child] = sql.bodies<OldChild>("children WHERE id = ?", SHAPES.child, id);
    if (child) upgradeChild(sql, child);
  }
  type Landing = { move?: { top: string }; work?: OldWork; merge?: Merge };
  for (const { move, work, merge } of sql.bodies<Landing>("landings", SHAPES.record)) {
    if (move && work && merge) sql.insert("moves", merge.child, move.top, { move, change: changeOf(work), merge });
  }
  database.exec(`
    INSERT OR IGNORE INTO job_tasks (child, job, digest) SELECT child, job, key FROM job_children;
    UPDATE usage SET groups = (SELECT id FROM jobs WHERE name = usage.job AND jobs.project = usage.project AND createdAt <= at)
    WHERE child NOT IN (SELECT id FROM children);
    CREATE TRIGGER messages_are_final BEFORE UPDATE ON messages BEGIN SELECT RAISE(ABORT, 'a transcript is append-only'); END;
    DROP TABLE job_children; DROP TABLE landings; DROP TABLE merge_requests;
    DROP TABLE IF EXISTS map_spending; DROP TABLE IF EXISTS usage_directories`);
}

function upgradeChild(sql: Statements, child: OldChild): void {
  const { id, spec } = child;
  const { worktree, worktreeMade, beganOn, mergeTerms, member, row, isReviewer, ...others } = spec.options;
  const { granted, fallbacksUsed, guestBounds, spans, ...rest } = others;
  const runs = sql.bodies<OldRun>("runs WHERE child = ? ORDER BY number", SHAPES.run, id);
  const above = child.ancestors.flatMap((each) => sql.bodies<OldChild>("children WHERE id = ?", SHAPES.child, each));
  const project = rest.project ?? above[0]?.spec.options.project ?? projectOf(worktree?.source ?? spec.cwd);
  const job = placeInJob(sql, child, project) ?? rest.job;

  const renamed = ({ shelf, furnished, ...same }: OldWorktree): object =>
    Object.assign(same, { container: shelf, setupCommit: furnished, beganOn });
  const made = worktreeMade ?? (worktree?.stage ? worktree : undefined);
  const work = runs.at(-1)?.merging?.landed;
  const tables = {
    worktrees: made && { ...renamed(made), landed: work && made.stage && changeOf(work) },
    grants: granted && { rules: granted },
    fallbacks_used: fallbacksUsed && { count: fallbacksUsed },
    worktree_bounds: guestBounds,
    spans,
  };
  for (const [table, body] of Object.entries(tables)) if (body) sql.insert(table, id, body);
  const options = { ...rest, project, job, worktree: worktree && renamed(worktree), landing: mergeTerms };
  // A row that was left behind by `--fresh` no longer shared its map's budget.
  const group = row && spec.group;
  sql.write("UPDATE children SET body = ? WHERE id = ?", { ...child, spec: { ...spec, group, options } }, id);
  const groups = [group, ...above.map((each) => each.spec.group)].flatMap((each) => each?.id ?? []).join(" ");
  sql.write("UPDATE usage SET project = ?, job = ?, groups = ? WHERE child = ?", project, job, groups, id);

  for (const run of runs) upgradeRun(sql, run);
  if (made) upgradeLanding(sql, child, runs, made);
}

/** A map of format 1 had no job. It gets one, under the id by which the same command looks for it. */
function placeInJob(sql: Statements, child: OldChild, project: string): string | undefined {
  const { id, spec, ancestors, createdAt } = child;
  const { member, row } = spec.options;
  const [known] = sql.all<Place>("SELECT job, key AS digest FROM job_children WHERE child = ?", id);
  const task =
    known ??
    (row && !member && spec.group ? { job: spec.group.id, digest: digestOf(row.key, ancestors[0]) } : undefined);
  if (!task) return undefined;
  sql.insert("jobs", task.job, `map-${task.job.slice(0, 8)}`, project, createdAt, null, task.job, project, null);
  const values = [JSON.stringify(member?.key), member?.prompt, row?.number, row?.values];
  sql.insert("job_tasks (child, job, digest, key, prompt, row, cells)", id, task.job, task.digest, ...values);
  return sql.all<{ name: string }>("SELECT name FROM jobs WHERE id = ?", task.job)[0]?.name;
}

function upgradeRun(sql: Statements, { objections = [], verdict, merging, ...run }: OldRun): void {
  const { child, number, generation, startedAt, workingSince = generation > 0 ? startedAt : undefined } = run;
  const extras = { ...run.extras, merge: run.extras?.merge ?? verdict };
  const body = { ...run, workingSince, extras, judged: merging?.judged };
  sql.write("UPDATE runs SET body = ? WHERE child = ? AND number = ?", body, child, number);
  const marking = "UPDATE messages SET data = ? WHERE child = ? AND position = ?";
  for (const message of objections) sql.write(marking, { automatic: true }, child, Number(message.split(".")[1]));
}

/** Its commits, its entry in the queue, and its reviewer's verdict. A check has none stored, and is run again. */
function upgradeLanding(sql: Statements, author: OldChild, runs: OldRun[], made: OldWorktree): void {
  const { id: child, spec, run: number } = author;
  const merges = runs.flatMap(({ number: run, extras, verdict }) =>
    [extras?.merge, verdict].map((merge) => ({ merge, run })),
  );
  const landed = merges.flatMap((one) => (one.merge?.state === "merged" ? [[one.merge.commit, one] as const] : []));
  for (const commit of new Map(landed).values()) sql.insert("commits", child, commit);

  const last = runs.at(-1);
  const merge = last?.verdict ?? last?.extras?.merge;
  const [request] = sql.bodies<OldRequest>("merge_requests WHERE child = ?", SHAPES.record, child);
  const terms =
    request?.terms ??
    last?.merging?.terms ??
    spec.options.mergeTerms ??
    (merge?.branch && { branch: merge.branch, named: true });
  if (terms && (request || merge || last?.merging?.terms)) {
    const line = JSON.stringify([made.repository, terms.branch]);
    const state = request ? "asked" : "closed";
    const fault =
      merge?.state === "failed" || (merge?.state === "conflict" && merge.with === "commits") ? "" : undefined;
    const isMending = last?.merging?.terms && last.outcome?.state !== "completed";
    const how = request ? { address: request.address, resolve: request.terms?.resolve } : { merge, fault, isMending };
    sql.insert("queue", null, child, line, state, { child, line, state, terms, run: number, ...how });
  }

  const { review } = last?.extras ?? {};
  const isRefused = last?.outcome?.state === "failed" && last.outcome.error.message.includes("did not approve");
  if (!made.stage || !review || !(review.approved || isRefused)) return;
  // The last reviewer's copy was made from a commit of the very files that it judged.
  const copies = sql.bodies<OldChild>("children WHERE reports_to = ? ORDER BY rowid", SHAPES.child, `child:${child}`);
  const judged = copies.findLast((each) => each.spec.options.isReviewer)?.spec.options.worktree?.base;
  const git = Git.ofRepository(made.repository, process.env);
  const tree = judged && git.runSync(["rev-parse", "--quiet", "--verify", `${judged}^{tree}`]).stdout.trim();
  const [end] = sql.all<{ position: number }>("SELECT max(position) AS position FROM messages WHERE child = ?", child);
  const summary = `The reviewer, ${review.agent}, did not approve the work.`;
  const finding = review.approved ? { state: "passed" } : { state: "failed", summary };
  const verdict = { gate: "review", terms: spec.options.review, tree, run: number, position: end?.position ?? 0 };
  if (tree) sql.insert("verdicts", child, "review", { ...verdict, details: review.findings, ...finding });
}

function changeOf({ from, head, tree }: OldWork): object {
  return { base: from, head, tree, files: tree };
}

/** An object is stored as JSON. */
type Cell = Value | object | undefined;

class Statements {
  readonly #prepared = new Map<string, Statement>();

  constructor(private readonly database: Database) {}

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#statement(sql).all(...values) as Row[];
  }

  bodies<Row>(from: string, shape: ZodType, ...values: Value[]): Row[] {
    const rows = this.all<{ body: Bytes }>(`SELECT ${BODY} FROM ${from}`, ...values);
    return rows.flatMap(({ body }) => decode<Row>(body, shape) ?? []);
  }

  write(sql: string, ...cells: Cell[]): void {
    this.#statement(sql).run(...cells.map((cell) => (cell instanceof Object ? JSON.stringify(cell) : (cell ?? null))));
  }

  insert(table: string, ...cells: Cell[]): void {
    this.write(`INSERT OR IGNORE INTO ${table} VALUES (${cells.map(() => "?")})`, ...cells);
  }

  #statement(sql: string): Statement {
    return this.#prepared.get(sql) ?? (this.#prepared.set(sql, this.database.prepare(sql)).get(sql) as Statement);
  }
}
