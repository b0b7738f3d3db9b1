// What the person is told while a job's pull requests are followed.
import { eventLog } from "../../../features/events/index.js";
import type { Core } from "../../../features/feature.js";
import { printable } from "../../../lifecycle/index.js";
import type { JobRow } from "../../jobs.js";
import { type PullRow, pullRowsOf, updatePullRow } from "../tables.js";

type About = { call: Core; job: JobRow };

const MOST_NOTES = 5;

export function tell({ call, job }: About, row: PullRow | undefined, note: string, needsPerson = false): void {
  const happening = { type: "pull-request", url: row?.pull?.url, note: printable(note), needsPerson } as const;
  eventLog(call.life).append({ job: job.name, project: job.project }, happening);
}

/** Has `notify` tell the person, once, and keeps the note for `brood status`. */
export function leaveToPerson(about: About, row: PullRow, note: string): void {
  const { notes = [] } = pullRowsOf(about.call, row.job).find(({ branch }) => branch === row.branch) ?? {};
  if (notes.includes(note)) return;
  updatePullRow(about.call, row, { notes: [...notes, note].slice(-MOST_NOTES) });
  tell(about, row, note, true);
}
