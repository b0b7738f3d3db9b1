import { parse } from "node:path";
import { type Core, optionsOf } from "../../features/feature.js";
import type { NewChild } from "../../lifecycle/index.js";
import { digestOf, type JobRow, jobsWhere, openJob } from "../jobs.js";
import { summaryOf } from "../progress.js";

interface MapName {
  job?: string;
  /** The file's path, and the prompt with its placeholders. */
  source: string;
  template: string;
  keyed: boolean;
}

/**
 * The job that a map runs in, and then those that its file has had under other prompts. With no name given, each file,
 * prompt and directory has a job that is named after the file. With keys, the prompt makes no difference.
 */
export function jobsOfMap(core: Core, name: MapName, { spec, parent }: NewChild): [JobRow, ...JobRow[]] {
  const { job, source: path, template, keyed } = name;
  const { project } = optionsOf<{ project: string }>({ spec });
  if (job !== undefined) return [openJob(core, job, project)];
  const id = digestOf(path, template, spec.cwd, parent?.id);
  const source = digestOf(path, spec.cwd, parent?.id);
  const ofFile = jobsWhere(core, { source });
  const furthest = (): JobRow | undefined =>
    ofFile.toSorted((a, b) => summaryOf(core, b).completed - summaryOf(core, a).completed)[0];
  const known = (keyed && furthest()) || jobsWhere(core, { id })[0];
  const own = known ?? openJob(core, freeName(core, path, project), project, { id, source });
  return [own, ...ofFile.filter((other) => other.id !== own.id)];
}

function freeName(core: Core, path: string, project: string): string {
  const words = parse(path).name.match(/[\p{L}\p{N}_][\p{L}\p{M}\p{N}_]*/gu) ?? ["stdin"];
  const stem = [...words.join("-")].slice(0, 56).join("");
  for (let count = 1; ; count++) {
    const name = count === 1 ? stem : `${stem}-${count}`;
    if (jobsWhere(core, { name, project }).length === 0) return name;
  }
}
