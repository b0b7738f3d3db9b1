import { randomUUID } from "node:crypto";
import { join, relative } from "node:path";
import { type Core, optionsOf } from "../../features/feature.js";
import type { NewChild } from "../../lifecycle/index.js";
import { isInside } from "../../system/paths.js";
import { digestOf, freeName, type JobRow, jobsWhere, openJob } from "../jobs.js";
import { summaryOf } from "../progress.js";

export interface MapName {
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
  /** The digests of a job hold the paths as they were before any move of its project. */
  const digestsAt = (origin: string): { id: string; source: string } => {
    const [file, cwd] = [path, spec.cwd].map((now) =>
      isInside(now, project) ? join(origin, relative(project, now)) : now,
    );
    return { id: digestOf(file, template, cwd, parent?.id), source: digestOf(file, cwd, parent?.id) };
  };
  const all = jobsWhere(core, { project });
  const ofFile = all.filter((each) => each.source === digestsAt(each.origin).source);
  const furthest = (): JobRow | undefined =>
    ofFile.toSorted((a, b) => summaryOf(core, b).completed - summaryOf(core, a).completed)[0];
  const known = (keyed && furthest()) || all.find((each) => each.id.startsWith(digestsAt(each.origin).id));
  const { id, source } = digestsAt(project);
  // A job that has moved away from this path may have the same digest.
  const own = known ?? openJob(core, freeName(core, path, project), project, { id: `${id}-${randomUUID()}`, source });
  return [own, ...ofFile.filter((other) => other.id !== own.id)];
}
