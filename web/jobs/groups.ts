import { printable } from "../../src/failures/printable.js";
import type { Outcomes } from "../../src/records.js";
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

export function outcomesOf(members: Standing[]): Outcomes {
  const outcomes: Outcomes = {};
  for (const { outcome } of members) outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  return outcomes;
}

/** The options of a choice among jobs, by `jobValue`. Where two projects have one name, each is shown with its project. */
export function jobOptions(standings: Standing[], chosen: { job?: string; project?: string }): Record<string, string> {
  const jobs = [...groupByJob(standings), chosen].filter(({ job }) => job);
  const isShared = (one: typeof chosen): boolean =>
    jobs.some(({ job, project }) => job === one.job && project !== one.project);
  const options = jobs.map((one) => [
    jobValue(one),
    printable(isShared(one) ? `${one.job} in ${one.project}` : `${one.job}`),
  ]);
  return { "": "Any job", ...Object.fromEntries(options) };
}

export function jobValue({ job, project }: { job?: string; project?: string }): string {
  return job ? JSON.stringify({ job, project }) : "";
}

export function jobIn(value: string): { job?: string; project?: string } {
  return { job: undefined, project: undefined, ...JSON.parse(value || "{}") };
}
