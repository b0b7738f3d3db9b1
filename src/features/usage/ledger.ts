import { type ChildRow, definedOnly, type Run, totalUsage, type Usage } from "../../lifecycle/index.js";
import { asBytes, type Bytes, textOf } from "../../store/decode.js";
import { type Core, optionsOf, perSupervisor } from "../feature.js";

export const GROUPINGS = ["agent", "model", "job", "day", "project"] as const;

/** What one group of runs has spent. A measure that none of them told is absent. */
export interface Spending extends Usage {
  /** Absent for the runs that have no model, or no job. */
  group?: string;
  /** Of a job whose name another project has too. */
  project?: string;
  runs: number;
  /** How many of the runs have no cost, neither told nor estimated. */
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

/** `groups` are those of the child and of its ancestors, parted by spaces. A map's rows are a group. */
export const LEDGER_COLUMNS = `
  ALTER TABLE usage ADD COLUMN groups TEXT;
  ALTER TABLE usage ADD COLUMN estimated INTEGER;
  DROP INDEX usage_by_agent`;

const SUMS =
  "sum(inputTokens) AS inputTokens, sum(outputTokens) AS outputTokens, sum(costUsd) AS costUsd, max(estimated) AS estimated";
const ADD = `
  INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET estimated = coalesce(estimated, excluded.estimated),
  ${["inputTokens", "outputTokens", "costUsd"].map((sum) => `${sum} = coalesce(${sum} + excluded.${sum}, ${sum}, excluded.${sum})`)}`;

/** What names a row's group. A run's parts are first added up, so that it counts once in each group. */
const GROUP_NAMES = {
  agent: ["agent", "agent"],
  model: ["model", "model"],
  job: ["job", "job"],
  project: ["project", "project"],
  day: ["date(min(at) / 1000, 'unixepoch', 'localtime')", "run"],
};

/** By group, what its rows have spent. A map asks after every report of usage, and its rows may be thousands. */
const groupTotals = perSupervisor(() => new Map<string, Usage | undefined>());

/** Puts usage on the agent and model that have the run now. */
export function addToLedger(core: Core, run: Run, usage?: Usage): void {
  const { life, database } = core;
  const child = life.child(run.child.id);
  const { project = null, job = null } = optionsOf<{ project?: string; job?: string }>(child);
  const groups = [child.id, ...child.ancestors].flatMap((id) => life.child(id).spec.group?.id ?? []);
  const { inputTokens = null, outputTokens = null, costUsd = null, estimated } = totalUsage([usage]) ?? {};
  const part = [child.id, run.row.number, run.row.agent, modelOf(child)];
  const figures = [inputTokens, outputTokens, costUsd];
  database.write(ADD, ...part, life.clock.now(), project, job, ...figures, groups.join(" "), estimated ? 1 : null);
  const totals = groupTotals(core);
  for (const group of groups) if (totals.has(group)) totals.set(group, totalUsage([totals.get(group), usage]));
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

/** The costliest first, or by day in order. */
export function spending(
  { database }: Core,
  by: (typeof GROUPINGS)[number],
  { since, job, project }: { since: number; job?: string; project?: string },
): Spending[] {
  const [name, share] = GROUP_NAMES[by];
  const place = by === "job" ? "iif(job IS NULL, NULL, project)" : "NULL";
  const conditions = Object.entries({ "at >= ?": since, "job = ?": job, "project = ?": project }).filter(
    (condition): condition is [string, string | number] => condition[1] !== undefined,
  );
  const rows = database.all<Spending & { name: Bytes | null; place: Bytes | null }>(
    `SELECT ${asBytes("name")}, ${asBytes("place")}, count(*) AS runs, count(*) - count(costUsd) AS unpriced, ${SUMS}
     FROM (SELECT ${name} AS name, ${place} AS place, ${SUMS} FROM usage
           WHERE ${conditions.map(([sql]) => sql).join(" AND ")} GROUP BY child, run, ${share})
     GROUP BY 1, 2 ORDER BY ${by === "day" ? "" : "sum(costUsd) DESC,"} 1`,
    ...conditions.map(([, value]) => value),
  );
  const namesakes = new Map<string | undefined, number>();
  for (const row of rows) namesakes.set(textOf(row.name), (namesakes.get(textOf(row.name)) ?? 0) + 1);
  return rows.map(({ name: group, place: where, runs, unpriced, ...sums }) => {
    const project = namesakes.get(textOf(group)) === 1 ? undefined : textOf(where);
    return definedOnly({ group: textOf(group) || undefined, project, runs, ...totalUsage([sums]), unpriced });
  });
}

export function spentByJob(core: Core, job: string, project: string, since: number): Usage | undefined {
  return sumWhere(core, "job = ? AND project = ? AND at >= ?", job, project, since);
}

/** The agents that have used tokens in a job at no known cost, or have told no cost at all there. */
export function uncountedInJob({ database }: Core, job: string, project: string, since: number): string[] {
  const sql = `SELECT ${asBytes("agent")} FROM usage WHERE job = ? AND project = ? AND at >= ? GROUP BY usage.agent
               HAVING count(costUsd) = 0 OR max(costUsd IS NULL AND coalesce(inputTokens, outputTokens) NOT NULL)`;
  return database.all<{ agent: Bytes }>(sql, job, project, since).map(({ agent }) => textOf(agent));
}

/** What a child and its descendants have spent, over all their runs. */
export function spentByTree(core: Core, top: string): Usage | undefined {
  const tree =
    "SELECT ? AS id UNION ALL SELECT children.id FROM tree JOIN children ON reports_to = 'child:' || tree.id";
  return sumWhere(core, `child IN (WITH RECURSIVE tree AS (${tree}) SELECT id FROM tree)`, top);
}

/** What the children of a group and their descendants have spent, also those that were pruned. */
export function spentByGroup(core: Core, group: string): Usage | undefined {
  const totals = groupTotals(core);
  if (!totals.has(group)) totals.set(group, sumWhere(core, "instr(groups, ?)", group));
  return totals.get(group);
}

function sumWhere({ database }: Core, condition: string, ...values: (string | number)[]): Usage | undefined {
  return totalUsage([database.get<Usage>(`SELECT ${SUMS} FROM usage WHERE ${condition}`, ...values)]);
}
