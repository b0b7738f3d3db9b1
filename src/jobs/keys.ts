import { projectOf } from "../config/project.js";
import type { Core } from "../features/feature.js";
import type { ChildRow } from "../lifecycle/index.js";
import { digestOf, jobsWhere } from "./jobs.js";
import { type TaskRow, tasksWhere } from "./tasks.js";

/** What a task is known again by. A row of a map has its number and its cells too. */
export type Key = Pick<TaskRow, "key" | "digest"> & Partial<Pick<TaskRow, "row" | "cells">>;

/** Each child's keys are its own, so that none can reach another tree's by guessing. */
export function keyOf(key: string, parent: ChildRow | undefined): Key {
  return { key, digest: digestOf("key", key, parent?.id) };
}

/**
 * The children that a reference could mean as KEY or as JOB/KEY, each with the name that is its alone. A bare key is
 * looked up in the project of `cwd`. A job is that project's too, unless only another project has one of that name.
 */
export function childrenWithKey(core: Core, reference: string, cwd: string): { child: string; name: string }[] {
  const withKey = (key: string): TaskRow[] => tasksWhere(core, "key = ?", JSON.stringify(key));
  const [, jobName, key = ""] = /^([^/]+)\/(.+)$/s.exec(reference) ?? [];
  const [bare, qualified] = [withKey(reference), jobName ? withKey(key) : []];
  if (bare.length + qualified.length === 0) return [];

  const jobs = jobsWhere(core, { project: projectOf(core.originalDirectory(cwd)) });
  const namedHere = jobs.filter(({ name }) => name === jobName);
  const named = namedHere.length > 0 ? namedHere : jobsWhere(core, { name: jobName ?? "" });
  const within = (tasks: TaskRow[], some: typeof jobs): { child: string; name: string }[] =>
    tasks.flatMap((task) =>
      some.filter(({ id }) => id === task.job).map(({ name }) => ({ child: task.child, name: `${name}/${task.key}` })),
    );
  return [...within(bare, jobs), ...within(qualified, named)];
}
