import { z } from "zod";
import { name, variables } from "../../config/values.js";
import { id } from "../../features/feature.js";
import type { JobStatus, OpenTask } from "../../jobs/index.js";
import * as tasks from "../../jobs/index.js";
import { cancelMerges } from "../../landing/index.js";
import { BroodError, cancelTrees, paced } from "../../lifecycle/index.js";
import type { Child, Job, Task } from "../../records.js";
import { method } from "../call.js";

/** With `cwd`, only a job of that directory's project is meant. */
const ofJob = z.strictObject({ job: name, cwd: z.string().optional() });

/** Oldest first. */
export const jobs = method({
  input: z.strictObject({}),
  access: { only: "person", act: "lists the jobs" },
  route: "read",
  handle: (call): Job[] => tasks.jobsWithTasks(call).map((each) => tasks.summaryOf(call, each)),
});

/** What is left to do in that job, or in each. */
export const jobStatus = method({
  input: ofJob.partial(),
  access: "tree",
  handle(call, request): Promise<JobStatus[]> {
    if (request.job !== undefined) return tasks.statusOfJobs(call, [tasks.findJob(call, request.job, request.cwd)]);
    if (call.actor().child) throw new BroodError("refused", "Only a person lists the jobs, never an agent.");
    return tasks.statusOfJobs(call, tasks.jobsWithTasks(call));
  },
});

/** Where the work of each of these children stands, whether or not it is in a job. */
export const taskStatus = method({
  input: z.strictObject({ ids: z.array(id) }),
  access: "tree",
  handle: (call, { ids }): Promise<OpenTask[]> => paced(ids, (each) => tasks.openTaskOf(call, call.find(each))),
});

/** The job's own children, without their descendants. */
export const job = method({
  input: ofJob,
  access: "tree",
  route: "read",
  handle(call, request): { summary: Job; children: Child[] } {
    const found = tasks.findJob(call, request.job, request.cwd);
    const children = tasks.childrenOf(call, found).map((child) => call.view(child.id));
    return { summary: tasks.summaryOf(call, found), children };
  },
});

export const jobTasks = method({
  input: ofJob,
  access: "tree",
  handle(call, request): Promise<Task[]> {
    const children = tasks.childrenOf(call, tasks.findJob(call, request.job, request.cwd));
    return paced(children, (child) => {
      const task = tasks.taskOf(call, child);
      return task ? tasks.viewTask(call, request.job, task) : [];
    });
  },
});

/** Cancels a job's children, or `only` those ids, with their descendants, all at once. Gives those that ended. */
export const cancelJob = method({
  input: ofJob.extend({ only: z.array(id).optional() }),
  access: "tree",
  route: "act",
  async handle(call, request): Promise<Child[]> {
    const found = tasks.findJob(call, request.job, request.cwd);
    await tasks.rowsArePlaced(call, found);
    const all = tasks.childrenOf(call, found).map((child) => child.id);
    const only = request.only && new Set(request.only);
    if (!only && !call.actor().child) await tasks.stopFollowing(call, found.id);
    const ids = all.filter((each) => only?.has(each) ?? true);
    const [runs, merging] = await Promise.all([cancelTrees(call.life, ids), cancelMerges(call, ids)]);
    return paced([...runs.map(({ child }) => child.id), ...merging, ...tasks.cancelBlocked(call, ids)], call.view);
  },
});

export const retry = method({
  input: ofJob
    .partial()
    .extend({ ids: z.array(id).default([]), agent: z.string().min(1).optional(), env: variables.optional() }),
  access: { only: "descendants", act: "retry" },
  route: "act",
  async handle(call, request): Promise<Child[]> {
    await tasks.adoptMovedJobs(call, tasks.callersProject(call, request.cwd));
    const ofTheJob =
      request.job === undefined ? [] : tasks.childrenOf(call, tasks.findJob(call, request.job, request.cwd));
    return tasks.retry(call, [...request.ids.map((each) => call.find(each)), ...ofTheJob], request.agent);
  },
});
