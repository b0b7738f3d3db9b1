import { BroodError, type Child, type Report } from "../../lifecycle/index.js";
import type { Merge, Task } from "../../records.js";
import type { Api } from "../../supervisor/api.js";
import { type MergeOptions, type Spawn, type SpawnOptions, spawnOn } from "./handle.js";
import { type Items, type MapOptions, map } from "./map.js";
import { type RetryOptions, type Run, retry, runOn } from "./run.js";
import type { Typed, TypedReport } from "./schema.js";

/** A job, which exists from its first child on. In it, the same `key` is the same child, so it is safe to run again. */
export interface JobHandle {
  readonly name: string;
  /** Gives the report of a key that completed, joins one that is live, and resumes one that failed or was cancelled. */
  run: Run;
  spawn: Spawn;
  /** Runs a child for each item, and gives their reports in the items' order. */
  map<Item, Output>(items: Items<Item>, options: Typed<MapOptions<Item>, Output>): Promise<TypedReport<Output>[]>;
  map<Item>(items: Items<Item>, options: MapOptions<Item>): Promise<Report[]>;
  /** Its children, ended ones too, in the order in which they joined. */
  list(): Promise<Child[]>;
  /** Its tasks, in the same order, each with its outcome and its next step. */
  tasks(): Promise<Task[]>;
  /** Resumes those that failed or were cancelled, and gives their new reports. */
  retry(options?: RetryOptions): Promise<Report[]>;
  /** Cancels its children with their descendants, and gives those that ended. */
  cancel(): Promise<Child[]>;
  /** Lands the work of those that completed. Gives a record for each of its children. */
  merge(options?: MergeOptions): Promise<Merge[]>;
}

export function jobOn(api: Api, job: string, cwd: string | undefined): JobHandle {
  // A job with no name would start children that nothing knows again.
  if (typeof job !== "string") throw new BroodError("usage", 'A job needs a name, as in brood.job("nightly").');
  const spawn = ((options: SpawnOptions) => spawnOn(api)({ ...options, cwd: options?.cwd ?? cwd, job })) as Spawn;
  const list = (): Promise<Child[]> => api.job({ job, cwd }).then(({ children }) => children, noneIfMissing);
  const ifBegun = async <Result>(act: () => Promise<Result[]>): Promise<Result[]> =>
    (await list()).length > 0 ? act() : [];
  return {
    name: job,
    run: runOn(spawn),
    spawn,
    map: (<Item>(items: Items<Item>, options: MapOptions<Item>) =>
      map(api, job, items, { ...options, cwd: options?.cwd ?? cwd })) as JobHandle["map"],
    list,
    tasks: () => api.jobTasks({ job, cwd }).catch(noneIfMissing),
    retry: (options) => ifBegun(() => retry(api, { ...options, job, cwd })),
    cancel: () => api.cancelJob({ job, cwd }).catch(noneIfMissing),
    merge: (options) => ifBegun(() => api.merge({ ...options, job, cwd })),
  };
}

/** A job that has had no child is not stored, but to its program it is merely empty. */
function noneIfMissing(error: unknown): never[] {
  if (error instanceof BroodError && error.code === "not_found") return [];
  throw error;
}
