import type { State } from "../lifecycle/index.js";
import type { Connection } from "./connection.js";

interface Criteria {
  state?: State;
  agent?: string;
  /** It is live, or a run of it has ended since this time. */
  since?: number;
}

/** In the order in which they usually narrow a long history most. */
const CONDITIONS: Record<keyof Criteria, string> = {
  since: "id IN (SELECT child FROM runs WHERE ended_at >= ? UNION ALL SELECT id FROM children WHERE live = 1)",
  state: "state = ?",
  agent: "agent = ?",
};

/** The ids of the children that meet all of at least one criterion, oldest first. Each has an index. */
export function matchingChildren(database: Connection, criteria: Criteria): string[] {
  const given = (Object.keys(CONDITIONS) as (keyof Criteria)[]).filter((name) => criteria[name] !== undefined);
  // The plus signs leave SQLite only the first one's index. It would take the agent's, which may hold every child.
  const sql = `SELECT id FROM children WHERE ${given.map((name) => CONDITIONS[name]).join(" AND +")} ORDER BY rowid`;
  return database.all<{ id: string }>(sql, ...given.flatMap((name) => criteria[name] ?? [])).map(({ id }) => id);
}
