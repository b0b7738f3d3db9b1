import { resolve } from "node:path";
import type { Choices, InitialSettings } from "../../config/initial-settings.js";
import { BroodError, type Report } from "../../lifecycle/index.js";
import type { Task } from "../../records.js";
import type { Api, Started } from "../../supervisor/api.js";
import type { Trial } from "../../supervisor/methods/init.js";
import type { Rebuilding } from "../../supervisor/methods/morning.js";
import type { DraftedPlan } from "../draft-plan.js";
import { type SpawnOptions, warnOf } from "./handle.js";
import { jobOn } from "./job.js";
import { reportOf } from "./run.js";
import { cancelOnAbort, checkSignal } from "./signal.js";

/** The options of a spawn hold for each task, but `maxCost` and `maxTokens` are for all of them together. */
export interface WorkOptions extends Omit<SpawnOptions, "prompt" | "after" | "name" | "background" | "merge"> {
  /** A template, as for `brood map`. So are `check`, `key`, `branch` and `message`. By default, `{task}`. */
  prompt?: string;
  /** The subject of each commit. */
  message?: string;
  /** Only the tasks with these keys, and those that they come after. */
  only?: string[];
  /** Gives the tasks that would be done, and starts nothing. */
  dryRun?: boolean;
  concurrency?: number;
  fresh?: boolean;
}

export type InitOptions = Choices & { cwd?: string; yes?: boolean };

export type Initialized = InitialSettings & { trials: Trial[] };

export type PlanOptions = Pick<SpawnOptions, "agent" | "model" | "effort" | "cwd" | "env" | "maxCost"> & {
  output?: string;
};

export async function work(api: Api, plan: string, { dryRun, signal, ...options }: WorkOptions): Promise<Task[]> {
  if (typeof plan !== "string")
    throw new BroodError("usage", 'work: expected the path of a plan first, as in brood.work("plan.md").');
  checkSignal(signal);
  const { cwd, inbox, env } = options;
  const { prepareWork } = await import("../work.js");
  const { job, tasks, notes, request } = await prepareWork(api.surveyWork, resolve(cwd ?? ".", plan), options);
  warnOf(notes);
  if (dryRun) return tasks.map(({ check: _, ...task }) => task);

  const map = request();
  if (map) {
    const { children, mending, notes: more } = await api.map(map);
    warnOf(more);
    const stopListening = cancelOnAbort(signal, () => api.cancelJob({ job, cwd }));
    await Promise.all(
      [...children, ...mending.map((id) => ({ id }))].map((child) =>
        reportOf(api, { ...child, settled: true, inbox, env }),
      ),
    ).finally(stopListening);
  }
  return jobOn(api, job, cwd ?? ".").tasks();
}

export type JobOptions = { job?: string; cwd?: string };

/** Waits for a drop or a rebase, and gives its tasks. What it says of the branch becomes warnings of the process. */
export async function rebuilt(rebuilding: Promise<Rebuilding>): Promise<Task[]> {
  const { tasks, notes } = await rebuilding;
  warnOf(notes);
  return tasks;
}

export async function init(api: Api, options: InitOptions): Promise<Initialized> {
  return { ...(await api.init(options)), trials: await api.tryOut({ cwd: options.cwd }) };
}

export async function plan(
  api: Api,
  goal: string,
  { output = "plan.md", ...options }: PlanOptions,
): Promise<DraftedPlan> {
  const { draftPlan } = await import("../draft-plan.js");
  const finish = ({ child, prompt }: Started): Promise<Report> => reportOf(api, { id: child.id, prompt });
  return draftPlan(
    {
      start: (request) => api.spawn({ ...options, ...request }).then(finish),
      send: (id, prompt) => api.send({ id, prompt, env: options.env }).then(finish),
    },
    goal,
    resolve(options.cwd ?? ".", output),
  );
}
