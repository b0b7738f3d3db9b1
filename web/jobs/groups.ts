import type { Standing } from "../../src/supervisor/overview/index.js";

/** The children of one job, or those of none. */
export interface Group {
  key: string;
  job?: string;
  project?: string;
  members: Standing[];
}

/** The newest first. */
export function groupByJob(standings: Standing[]): Group[] {
  const groups = new Map<string, Group>();
  for (const standing of standings) {
    const { child, project } = standing;
    const key = child.job ? `${child.job} ${project}` : "";
    const group = groups.get(key) ?? { key, job: child.job, project, members: [] };
    groups.set(key, group);
    group.members.push(standing);
  }
  return [...groups.values()].reverse();
}
