// What is stored of a job's pull requests, of their feedback, and of whether they are followed.
import { ChildTable, type Stores } from "../../store/child-table.js";
import type { Comment } from "./forge/kind.js";

/** One branch on the remote, and the last pull request that it has had. */
export interface PullRow {
  job: string;
  branch: string;
  base: string;
  /** It is the job's whole branch, and not one that was made for some of its tasks. */
  isWhole: boolean;
  /** What the remote was last known to have, and a push that may or may not have got there. */
  pushed?: Push;
  pushing?: Push;
  /** Someone else has pushed to it. */
  isShared?: boolean;
  /** On a remote that is on no known forge, there is none. */
  pull?: { number: number; url: string; state: "open" | "merged" | "closed"; head: string };
  /** The title that broodkit gave it, and digests of the lines that broodkit wrote into its body. */
  title?: string;
  lines?: string[];
  /** By child, how often it has been asked to mend. Rebases count under the name of the base. */
  rounds?: Record<string, number>;
  /** What has been left to the person since the last push. */
  notes?: string[];
}

export interface Push {
  commit: string;
  /** Those whose work it has. */
  children: string[];
  /** For a branch of some tasks: the commits of the job's branch that it repeats, each by its `sourceId`. */
  sources?: string[];
}

/** A comment or a failed check, on its way from `new` to `over`. */
export interface Feedback {
  job: string;
  /** The number of its pull request. */
  pull: number;
  id: string;
  /** It is `mending` while its author has it, `mended` until that is pushed, and `decided` until it has its reply. */
  state: "new" | "mending" | "mended" | "decided" | "over";
  /** What it is, as the person is told. */
  about: string;
  comment?: Comment;
  child?: string;
  /** What the author is given, and the run that has it. */
  material?: string;
  run?: number;
  reply?: string;
}

/** A job whose pull requests are being followed, or were until something went wrong. */
export interface FollowRow {
  /** The process that hands its environment to the next daemon, and how many such it has had. */
  restarter?: { token: string; count: number };
  /** Why it has stopped. */
  reason?: string;
}

/** The address of the pull request that has a child's work. */
export const TASK_PULLS = new ChildTable<{ url: string }>("task_pull_requests");

/** The view has the children whose work is in an open pull request, which `prune` keeps. */
export const PULL_REQUEST_TABLES = `
  CREATE TABLE pull_requests (job TEXT NOT NULL, branch TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (job, branch));
  CREATE TABLE feedback (
    job TEXT NOT NULL, pull INTEGER NOT NULL, id TEXT NOT NULL, state TEXT NOT NULL, body TEXT NOT NULL,
    UNIQUE (job, pull, id)
  );
  CREATE TABLE follows (job TEXT PRIMARY KEY, body TEXT NOT NULL);
  CREATE VIEW proposed_children AS
    SELECT value AS child FROM pull_requests, json_each(iif(json_valid(body), body, '{}'), '$.pushed.children')
    WHERE iif(json_valid(body), body ->> '$.pull.state', '') = 'open';
  CREATE TRIGGER pull_requests_pruned AFTER DELETE ON jobs BEGIN
    DELETE FROM pull_requests WHERE job = old.id;
    DELETE FROM feedback WHERE job = old.id;
    DELETE FROM follows WHERE job = old.id;
  END;
  ${TASK_PULLS.definition}`;

export type OpenRow = PullRow & Required<Pick<PullRow, "pull">>;

export function pullRowsOf({ database }: Stores, job: string): PullRow[] {
  return database.bodies<PullRow>("pull_requests WHERE job = ? ORDER BY rowid", job);
}

export function openRowsOf(stores: Stores, job: string): OpenRow[] {
  return pullRowsOf(stores, job).filter((row): row is OpenRow => row.pull?.state === "open");
}

/** Lays changes over the row as it is stored now, and over the given one. */
export function updatePullRow({ database, life }: Stores, row: PullRow, changes: Partial<PullRow>): void {
  const [stored] = database.bodies<PullRow>("pull_requests WHERE job = ? AND branch = ?", row.job, row.branch);
  const sql = "INSERT INTO pull_requests VALUES (?1, ?2, ?3) ON CONFLICT (job, branch) DO UPDATE SET body = ?3";
  database.write(sql, row.job, row.branch, JSON.stringify({ ...(stored ?? row), ...changes }));
  Object.assign(row, changes);
  life.changes.announce("tree");
}

export function forgetPullRow({ database }: Stores, { job, branch }: PullRow): void {
  database.write("DELETE FROM pull_requests WHERE job = ? AND branch = ?", job, branch);
}

export function isKnownFeedback({ database }: Stores, job: string, pull: number, id: string): boolean {
  return database.get("SELECT 1 FROM feedback WHERE job = ? AND pull = ? AND id = ?", job, pull, id) !== undefined;
}

export function feedbackIn({ database }: Stores, job: string, state: Feedback["state"]): Feedback[] {
  return database.bodies<Feedback>("feedback WHERE job = ? AND state = ? ORDER BY rowid", job, state);
}

/** Of feedback that is over, only its id is kept. */
export function saveFeedback({ database }: Stores, feedback: Feedback): void {
  const { job, pull, id, state } = feedback;
  const sql =
    "INSERT INTO feedback VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (job, pull, id) DO UPDATE SET state = ?4, body = ?5";
  database.write(sql, job, pull, id, state, JSON.stringify(state === "over" ? {} : feedback));
}

export function followRowOf({ database }: Stores, job: string): FollowRow | undefined {
  return database.bodies<FollowRow>("follows WHERE job = ?", job)[0];
}

export function saveFollowRow({ database, life }: Stores, job: string, row: FollowRow | undefined): void {
  if (row) database.write("REPLACE INTO follows VALUES (?, ?)", job, JSON.stringify(row));
  else database.write("DELETE FROM follows WHERE job = ?", job);
  life.changes.announce("tree");
}
