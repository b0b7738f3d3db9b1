import { z } from "zod";
import { name } from "../../config/values.js";
import { id } from "../../features/feature.js";
import * as jobs from "../../jobs/index.js";
import { requestedMerge } from "../../landing/index.js";
import type { Task } from "../../records.js";
import { method, type OwnCall } from "../call.js";
import { viewAsTask } from "../child-record.js";

/** The tasks that a rebuild was about, once those that had to be mended have ended. */
export interface Rebuilding {
  tasks: Task[];
  notes: string[];
  /** With `careful`: the landed tasks that would go too. Nothing was dropped. */
  heldBack?: string;
}

/** Without `job`, the newest job of the project is meant. */
export const ofJob = z.strictObject({ job: name.optional(), cwd: z.string().optional() });

export const status = method({
  input: ofJob,
  access: { only: "person", act: "reads the status of a job" },
  route: "read",
  async handle(call, request): Promise<jobs.Morning & jobs.PullRequestStatus> {
    const job = await jobOf(call, request);
    return { ...(await jobs.morningOf(call, job)), ...jobs.pullRequestStatus(call, job.id) };
  },
});

export const statusMarkdown = method({
  input: ofJob,
  access: { only: "person", act: "reads the status of a job" },
  async handle(call, request): Promise<string> {
    const morning = await jobs.morningOf(call, await jobOf(call, request));
    await jobs.clearSecrets(call, morning);
    return jobs.statusMarkdown(morning);
  },
});

export const drop = method({
  input: z.strictObject({ ids: z.array(id).min(1), careful: z.boolean().optional() }),
  access: { only: "person", act: "drops a task" },
  route: "act",
  async handle(call, { ids, careful }): Promise<Rebuilding> {
    await jobs.adoptMovedJobs(call, jobs.callersProject(call));
    const named = ids.map((each) => call.find(each));
    const namedIds = named.map((child) => child.id);
    const later = careful ? [...jobs.landedAfter(call, namedIds).keys()] : [];
    if (later.length > 0) return { tasks: [], notes: [], heldBack: jobs.keysOf(call, later) };
    const { children, mending, notes } = await jobs.dropTasks(call, named);
    return { tasks: await onceMended(call, [...namedIds, ...children, ...mending]), notes };
  },
});

export const rebase = method({
  input: ofJob.extend({ onto: z.string().min(1).optional() }),
  access: { only: "person", act: "rebases a job's branch" },
  route: "act",
  async handle(call, request): Promise<Rebuilding & { mending: string[] }> {
    const job = await jobOf(call, request);
    const { mending, notes } = await jobs.rebaseJob(call, job, request.onto);
    await onceMended(call, mending);
    return { tasks: jobs.childrenOf(call, job).map((child) => viewAsTask(call, call.view(child.id))), mending, notes };
  },
});

export async function jobOf(call: OwnCall, { job, cwd }: z.output<typeof ofJob>): Promise<jobs.JobRow> {
  await jobs.adoptMovedJobs(call, jobs.callersProject(call, cwd));
  return job === undefined ? jobs.newestJob(call, cwd) : jobs.findJob(call, job, cwd);
}

async function onceMended(call: OwnCall, children: string[]): Promise<Task[]> {
  await Promise.all(children.map((child) => requestedMerge(call, child)));
  return [...new Set(children)].map((child) => viewAsTask(call, call.view(child)));
}
