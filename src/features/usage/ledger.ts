import { projectOf } from "../../config/project.js";
import { type ChildRow, type Run, totalUsage, type Usage } from "../../lifecycle/index.js";
import { asBytes, type Bytes, textOf } from "../../store/decode.js";
import { type Core, optionsOf } from "../feature.js";

export const GROUPINGS = ["agent", "model", "job", "day", "project"] as const;

/** What one group of runs has spent. A measure that none of them told is absent. */
export interface Spending extends Usage {
  /** Absent for the runs that have no model, or no job. */
  group?: string;
  runs: number;
  /** How many of the runs told no cost. */
  unpriced: number;
}

/** A row for each agent and model that took a turn of a run. `prune` leaves it. Format 1 knew only a run's last agent. */
export const LEDGER_TABLE = `
  CREATE TABLE usage (
    child TEXT NOT NULL, run INTEGER NOT NULL, agent TEXT NOT NULL, model TEXT NOT NULL,
    at INTEGER NOT NULL, project TEXT, job TEXT, inputTokens INTEGER, outputTokens INTEGER, costUsd REAL,
    PRIMARY KEY (child, run, agent, model)
  ) WITHOUT ROWID;
  CREATE INDEX usage_by_job ON usage (job, project) WHERE job IS NOT NULL;
  CREATE INDEX usage_by_agent ON usage (agent, child, run, at, inputTokens, outputTokens, costUsd);
  INSERT OR IGNORE INTO usage
  SELECT child, number, runs.body ->> '$.agent', coalesce(children.body ->> '$.model', children.body ->> '$.spec.model', ''),
         runs.body ->> '$.startedAt', coalesce(root.body ->> '$.spec.options.worktree.source', root.body ->> '$.spec.cwd'), NULL,
         runs.body ->> '$.usage.inputTokens', runs.body ->> '$.usage.outputTokens', runs.body ->> '$.usage.costUsd'
  FROM runs LEFT JOIN children ON children.id = child AND json_valid(children.body)
  LEFT JOIN children AS root ON root.id = children.root AND json_valid(root.body)
  WHERE CASE WHEN json_valid(runs.body) THEN runs.body ->> '$.generation' END`;

const SUMS = "sum(inputTokens) AS inputTokens, sum(outputTokens) AS outputTokens, sum(costUsd) AS costUsd";
const ADD = `
  INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
  ${["inputTokens", "outputTokens", "costUsd"].map((sum) => `${sum} = coalesce(${sum} + excluded.${sum}, ${sum}, excluded.${sum})`)}`;

/** Parts are first added up to runs, so that a run counts once in a group. */
const groupsOf = (name: string, share = "child, run"): string => `
  SELECT name, count(*) AS runs, count(*) - count(costUsd) AS unpriced, ${SUMS}
  FROM (SELECT ${name} AS name, ${SUMS} FROM usage WHERE at >= ? GROUP BY ${share}) GROUP BY name`;
const runsOfAgent = (condition: string): string =>
  `(SELECT count(*) FROM (SELECT DISTINCT child, run FROM usage WHERE agent = part.agent AND at >= ?1 AND ${condition}))`;
const GROUPS = {
  // The default has an index to follow, which spares it the sorting that takes most of the others' time.
  agent: `SELECT *, runs - priced AS unpriced FROM (
            SELECT agent AS name, ${runsOfAgent("true")} AS runs, ${runsOfAgent("costUsd NOT NULL")} AS priced, ${SUMS}
            FROM usage AS part WHERE at >= ?1 GROUP BY agent)`,
  model: groupsOf("model", "child, run, model"),
  job: groupsOf("job"),
  project: groupsOf("project"),
  // Local time is slow to work out, so that is done once for each quarter of an hour, in which no zone's date changes.
  day: `SELECT date(name * 900, 'unixepoch', 'localtime') AS name, sum(runs) AS runs, sum(unpriced) AS unpriced, ${SUMS}
        FROM (${groupsOf("CAST(min(at) / 900000 AS INTEGER)")}) GROUP BY 1`,
};

/** Puts usage on the agent and model that have the run now. */
export function addToLedger({ life, database }: Core, run: Run, usage?: Usage): void {
  const child = life.child(run.child.id);
  const { project = formerProject(life.child(child.root)), job = null } = optionsOf<{ project?: string; job?: string }>(
    child,
  );
  const { inputTokens = null, outputTokens = null, costUsd = null } = totalUsage([usage]) ?? {};
  const part = [child.id, run.row.number, run.row.agent, modelOf(child)];
  database.write(ADD, ...part, life.clock.now(), project, job, inputTokens, outputTokens, costUsd);
}

/** An agent may name its model only once that answers. A part that was begun under another name, and is empty, goes. */
export function dropEmptyPart({ database }: Core, { child, row }: Run, model: string): void {
  const sql = `DELETE FROM usage WHERE child = ? AND run = ? AND agent = ? AND model = ?
               AND coalesce(inputTokens, outputTokens, costUsd) IS NULL`;
  database.write(sql, child.id, row.number, row.agent, model);
}

export function modelOf(child: ChildRow): string {
  return child.model ?? child.spec.model ?? "";
}

/** That of a tree from format 1. */
function formerProject(root: ChildRow): string {
  return projectOf(optionsOf<{ worktree?: { source: string } }>(root).worktree?.source ?? root.spec.cwd);
}

/** The costliest first, or by day in order. */
export function spending({ database }: Core, by: (typeof GROUPINGS)[number], since: number): Spending[] {
  const rows = database.all<Spending & { name: Bytes | null }>(
    `SELECT ${asBytes("name")}, runs, unpriced, inputTokens, outputTokens, costUsd FROM (${GROUPS[by]})
     ORDER BY ${by === "day" ? "" : "costUsd DESC,"} name`,
    since,
  );
  return rows.map((row) => ({
    ...(textOf(row.name) && { group: textOf(row.name) }),
    runs: row.runs,
    ...totalUsage([row]),
    unpriced: row.unpriced,
  }));
}

export function spentByJob({ database }: Core, job: string, project: string, since: number): Usage | undefined {
  return totalUsage([
    database.get<Usage>(`SELECT ${SUMS} FROM usage WHERE job = ? AND project = ? AND at >= ?`, job, project, since),
  ]);
}
