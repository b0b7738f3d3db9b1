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

type OldWorktree = {
  shelf: string;
  repository: string;
  source: string;
  base?: string;
  furnished?: string;
  stage?: string;
};
type OldTerms = { branch: string; named?: boolean; check?: string; resolve?: boolean };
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

type OldChild = ChildRow & { spec: { options: OldOptions } };

export function upgradeToFormat3(database: Database): void {
  const sql = statementsOn(database);
  database.exec("UPDATE jobs SET groupId = id; DROP TRIGGER IF EXISTS messages_are_final");
  for (const { id } of sql.all<{ id: string }>("SELECT id FROM children ORDER BY rowid")) {
    const [child] = sql.bodies<OldChild>("children WHERE id = ?", SHAPES.child, id);
    if (child) upgradeChild(sql, child);
  }
  for (const { move, work, merge } of sql.bodies<{ move?: { top: string }; work?: OldWork; merge?: Merge }>(
    "landings",
    SHAPES.record,
  )) {
    if (move && work && merge)
      sql.write(
        "INSERT INTO moves VALUES (?, ?, ?)",
        merge.child,
        move.top,
        JSON.stringify({ move, change: changeOf(work), merge }),
      );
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
  const {
    worktree,
    worktreeMade,
    beganOn,
    mergeTerms,
    member,
    row,
    isReviewer,
    granted,
    fallbacksUsed,
    guestBounds,
    spans,
    ...rest
  } = spec.options;
  const runs = sql.bodies<OldRun>("runs WHERE child = ? ORDER BY number", SHAPES.run, id);
  const above = child.ancestors.flatMap((each) => sql.bodies<OldChild>("children WHERE id = ?", SHAPES.child, each));
  const project = rest.project ?? above[0]?.spec.options.project ?? projectOf(worktree?.source ?? spec.cwd);
  const job = placeInJob(sql, child, project) ?? rest.job;

  const renamed = ({ shelf, furnished, ...same }: OldWorktree): object => ({
    ...same,
    container: shelf,
    setupCommit: furnished,
    beganOn,
  });
  const made = worktreeMade ?? (worktree?.stage ? worktree : undefined);
  const work = runs.at(-1)?.merging?.landed;
  const tables = {
    worktrees: made && { ...renamed(made), landed: work && made.stage && changeOf(work) },
    grants: granted && { rules: granted },
    fallbacks_used: fallbacksUsed && { count: fallbacksUsed },
    worktree_bounds: guestBounds,
    spans,
  };
  for (const [table, body] of Object.entries(tables))
    if (body) sql.write(`INSERT INTO ${table} VALUES (?, ?)`, id, JSON.stringify(body));
  const options = { ...rest, project, job, worktree: worktree && renamed(worktree), landing: mergeTerms };
  // A row that was left behind by `--fresh` no longer shared its map's budget.
  const group = row && spec.group;
  sql.write(
    "UPDATE children SET body = ? WHERE id = ?",
    JSON.stringify({ ...child, spec: { ...spec, group, options } }),
    id,
  );
  const groups = [group, ...above.map((each) => each.spec.group)].flatMap((each) => each?.id ?? []);
  sql.write(
    "UPDATE usage SET project = ?, job = ?, groups = ? WHERE child = ?",
    project,
    job ?? null,
    groups.join(" "),
    id,
  );

  for (const run of runs) upgradeRun(sql, run);
  if (made) upgradeLanding(sql, child, runs, made);
}

/** A map of format 1 had no job. It gets one, under the id by which the same command looks for it. */
function placeInJob(
  sql: Statements,
  { id, spec, ancestors, createdAt }: OldChild,
  project: string,
): string | undefined {
  const { member, row } = spec.options;
  const [known] = sql.all<{ job: string; digest: string }>(
    "SELECT job, key AS digest FROM job_children WHERE child = ?",
    id,
  );
  const task =
    known ??
    (row && !member && spec.group ? { job: spec.group.id, digest: digestOf(row.key, ancestors[0]) } : undefined);
  if (!task) return undefined;
  sql.write(
    "INSERT OR IGNORE INTO jobs VALUES (?1, 'map-' || substr(?1, 1, 8), ?2, ?3, NULL, ?1)",
    task.job,
    project,
    createdAt,
  );
  const values = [
    JSON.stringify(member?.key) ?? null,
    member?.prompt ?? null,
    row?.number ?? null,
    row?.values ?? null,
  ];
  sql.write(
    "INSERT OR IGNORE INTO job_tasks (child, job, digest, key, prompt, row, cells) VALUES (?, ?, ?, ?, ?, ?, ?)",
    id,
    task.job,
    task.digest,
    ...values,
  );
  return sql.all<{ name: string }>("SELECT name FROM jobs WHERE id = ?", task.job)[0]?.name;
}

function upgradeRun(sql: Statements, { objections = [], verdict, merging, ...run }: OldRun): void {
  const { child, number, generation, startedAt, workingSince = generation > 0 ? startedAt : undefined } = run;
  const extras = { ...run.extras, merge: run.extras?.merge ?? verdict };
  const body = JSON.stringify({ ...run, workingSince, extras, judged: merging?.judged });
  sql.write("UPDATE runs SET body = ? WHERE child = ? AND number = ?", body, child, number);
  for (const message of objections)
    sql.write(
      `UPDATE messages SET data = '{"automatic":true}' WHERE child = ? AND position = ?`,
      child,
      Number(message.split(".")[1]),
    );
}

/** Its commits, its entry in the queue, and its reviewer's verdict. A check has none stored, and is run again. */
function upgradeLanding(
  sql: Statements,
  { id: child, spec, run: number }: OldChild,
  runs: OldRun[],
  made: OldWorktree,
): void {
  const merges = runs.flatMap(({ number: run, extras, verdict }) =>
    [extras?.merge, verdict].map((merge) => ({ merge, run })),
  );
  const landed = new Map(
    merges.flatMap((one) => (one.merge?.state === "merged" ? [[one.merge.commit, one] as const] : [])),
  );
  for (const commit of landed.values()) sql.write("INSERT INTO commits VALUES (?, ?)", child, JSON.stringify(commit));

  const last = runs.at(-1);
  const merge = last?.verdict ?? last?.extras?.merge;
  const [request] = sql.bodies<{ terms?: OldTerms; address?: string }>(
    "merge_requests WHERE child = ?",
    SHAPES.record,
    child,
  );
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
    sql.write(
      "INSERT INTO queue (child, line, state, body) VALUES (?, ?, ?, ?)",
      child,
      line,
      state,
      JSON.stringify({ child, line, state, terms, run: number, ...how }),
    );
  }

  const { review } = last?.extras ?? {};
  const isRefused = last?.outcome?.state === "failed" && last.outcome.error.message.includes("did not approve");
  if (!made.stage || !review || !(review.approved || isRefused)) return;
  // The last reviewer's copy was made from a commit of the very files that it judged.
  const copies = sql.bodies<OldChild>("children WHERE reports_to = ? ORDER BY rowid", SHAPES.child, `child:${child}`);
  const judged = copies.findLast((each) => each.spec.options.isReviewer)?.spec.options.worktree?.base;
  const tree =
    judged &&
    Git.ofRepository(made.repository, process.env)
      .runSync(["rev-parse", "--quiet", "--verify", `${judged}^{tree}`])
      .stdout.trim();
  const [{ position = 0 } = {}] = sql.all<{ position: number }>(
    "SELECT max(position) AS position FROM messages WHERE child = ?",
    child,
  );
  const finding = review.approved
    ? { state: "passed" }
    : { state: "failed", summary: `The reviewer, ${review.agent}, did not approve the work.` };
  const verdict = {
    gate: "review",
    terms: spec.options.review,
    tree,
    run: number,
    position,
    details: review.findings,
    ...finding,
  };
  if (tree) sql.write("INSERT INTO verdicts VALUES (?, 'review', ?)", child, JSON.stringify(verdict));
}

function changeOf({ from, head, tree }: OldWork): object {
  return { base: from, head, tree, files: tree };
}

interface Statements {
  all<Row>(sql: string, ...values: Value[]): Row[];
  bodies<Row>(from: string, shape: ZodType, ...values: Value[]): Row[];
  write(sql: string, ...values: Value[]): void;
}

function statementsOn(database: Database): Statements {
  const statements = new Map<string, Statement>();
  const prepared = (sql: string): Statement =>
    statements.get(sql) ?? (statements.set(sql, database.prepare(sql)).get(sql) as Statement);
  const all = <Row>(sql: string, ...values: Value[]): Row[] => prepared(sql).all(...values) as Row[];
  return {
    all,
    bodies: <Row>(from: string, shape: ZodType, ...values: Value[]) =>
      all<{ body: Bytes }>(`SELECT ${BODY} FROM ${from}`, ...values).flatMap(
        ({ body }) => decode<Row>(body, shape) ?? [],
      ),
    write: (sql, ...values) => void prepared(sql).run(...values),
  };
}
