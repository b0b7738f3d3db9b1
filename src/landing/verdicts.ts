import { z } from "zod";
import type { Evidence, Flake, Verdict } from "../records.js";
import { prunedWithChild, type Stores } from "../store/child-table.js";

/** Rows are only ever added. The latest of each gate is the one that counts. */
export const VERDICTS_TABLE = `
  CREATE TABLE verdicts (child TEXT NOT NULL, gate TEXT NOT NULL, body TEXT NOT NULL);
  CREATE INDEX verdicts_by_child ON verdicts (child, gate);
  ${prunedWithChild("verdicts")}`;

/** What a gate keeps with a verdict, for itself or for a later one. Each declares its own. */
export interface Notes {
  evidence?: Evidence;
  /** The objection uses up no try, since its author only lost a race. */
  isFree?: boolean;
}

export interface StoredVerdict extends Omit<Verdict, "detail">, Notes {
  /** The change's tree. Where there is no change, the run and the generation of the last turn stand in for it. */
  tree: string;
  terms: string;
  /** The run that answers for the verdict, and where the child's transcript stood. */
  run: number;
  position: number;
  summary?: string;
  details?: string;
}

export type NewVerdict = Omit<StoredVerdict, "position">;

const SHAPE = z.object({
  gate: z.string(),
  state: z.enum(["passed", "failed", "flaky", "overruled"]),
  position: z.int(),
});

export function saveVerdict({ life, database }: Stores, child: string, verdict: NewVerdict): void {
  const body = JSON.stringify({ ...verdict, position: life.store.lastPosition(child) });
  database.write("INSERT INTO verdicts VALUES (?, ?, ?)", child, verdict.gate, body);
}

/** Oldest first. */
export function verdictsOf({ database }: Stores, child: string): StoredVerdict[] {
  const stored = database.bodies<StoredVerdict>("verdicts WHERE child = ? ORDER BY rowid", child);
  return stored.filter((verdict) => SHAPE.safeParse(verdict).success);
}

export function latestVerdict(stores: Stores, child: string, gate: string): StoredVerdict | undefined {
  return verdictsOf(stores, child).findLast((verdict) => verdict.gate === gate);
}

/** The latest of each gate, as users see them. */
export function shownVerdicts(verdicts: StoredVerdict[]): Verdict[] {
  const latest = new Map(verdicts.map((verdict) => [verdict.gate, verdict]));
  return [...latest.values()].map(({ gate, state, summary, details }) => {
    const detail = [summary, details].filter(Boolean).join("\n");
    return { gate, state, ...(detail && { detail }) };
  });
}

/** The evidence for a child's latest work, and the last flake that any of its work has met. */
export function findingsIn(verdicts: StoredVerdict[]): { evidence?: Evidence; flake?: Flake } {
  const { evidence } = verdicts.findLast(({ gate }) => gate === "guard") ?? {};
  return { evidence, flake: verdicts.flatMap(flakeIn).at(-1) };
}

/** The flakes that the work of a job's tasks has met. */
export function flakesOfJob({ database }: Stores, job: string): Flake[] {
  const from = `verdicts WHERE child IN (SELECT child FROM job_tasks WHERE job = ?)
                AND CASE WHEN json_valid(body) THEN body ->> '$.state' END = 'flaky'`;
  return database.bodies<StoredVerdict>(from, job).flatMap(flakeIn);
}

function flakeIn({ state, summary = "", details = "" }: StoredVerdict): Flake[] {
  return state === "flaky" ? [{ summary, output: details }] : [];
}

/** How often a gate has objected in that run since it last let the work pass. */
export function objectionsInARow(stores: Stores, child: string, gate: string, run: number): number {
  const ofRun = verdictsOf(stores, child).filter(
    (verdict) => verdict.gate === gate && verdict.run === run && !verdict.isFree,
  );
  return ofRun.length - 1 - ofRun.findLastIndex(({ state }) => state !== "failed");
}

/** Whether the child has been asked for more since a verdict. The same work may not do for that. */
export function isAskedSince({ database }: Stores, child: string, { position }: StoredVerdict): boolean {
  const sql = `SELECT 1 FROM messages WHERE child = ? AND position > ? AND kind = 'prompt'
               AND CASE WHEN json_valid(data) THEN coalesce(data ->> '$.automatic', data ->> '$.from') END IS NULL`;
  return database.get(sql, child, position) !== undefined;
}
