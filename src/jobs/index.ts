import { z } from "zod";
import { name, variables } from "../config/values.js";
import { eventLog } from "../features/events/index.js";
import { defineFeature, id, method, option, optionsOf } from "../features/feature.js";
import { BroodError, type Child, cancelTrees, type Job } from "../lifecycle/index.js";
import { requireFreeBranches } from "../worktrees/index.js";
import {
  childrenOf,
  childWithKey,
  digestOf,
  dropEmptyJobs,
  findJob,
  JOB_TABLES,
  type JobOptions,
  jobOf,
  jobsWhere,
  leaveJobs,
  openJob,
  summaryOf,
  treesOf,
} from "./jobs.js";
import { keyOf, placeChild, placeFollowUp } from "./place.js";
import { tellIfOver, trackProgress } from "./progress.js";
import { retry } from "./retry.js";
import { type JobStatus, statusOf } from "./status.js";

export * from "./jobs.js";
export { endingOf, type Key, keyOf, type Placement, placeChild } from "./place.js";
export { holdJob } from "./progress.js";
export type { JobStatus } from "./status.js";

export interface JobListing {
  summary: Job;
  /** Its own children, without their descendants. */
  children: Child[];
  /** The start of each one's first prompt, by id. */
  tasks: Record<string, string>;
}

export const key = z.string().min(1, "expected some text, but it is empty").max(10_000);
/** With `cwd`, only a job of that directory's project is meant. */
const ofJob = z.strictObject({ job: name, cwd: z.string().optional() });

/** Labels children with a job, in which a key makes a spawn happen once. A key does the same for a follow-up. */
export const jobs = defineFeature({
  options: {
    job: option(name, { flag: "--job <name>", help: "the job that it belongs to, which is safe to run again" }),
    key: option(key, {
      flag: "--key <key>",
      help: "what it is known again by in its job (default: its agent and prompt)",
    }),
  },
  followUpOptions: { key: key.optional() },
  migrations: { 2: JOB_TABLES },
  hooks(core) {
    const { life, database } = core;
    eventLog(life).listen((event) => trackProgress(core, event));
    eventLog(life).projectOfJob = (call, name, optional) =>
      optional && jobsWhere(core, { name }).length === 0 ? undefined : findJob(call, name).project;
    return {
      beforePlan(_, request) {
        if (request.key === undefined || request.job !== undefined) return;
        throw new BroodError("usage", "A key is known only within a job. Give --job NAME too.");
      },
      plan: ({ parent, keep }) => keep<JobOptions>({ job: parent && optionsOf<JobOptions>(parent).job }),
      place(call, planned, request) {
        if (request.job === undefined) return undefined;
        const { spec, parent } = planned.child;
        const usual = { digest: digestOf(spec.agent, planned.prompt.text, parent?.id) };
        const known = request.key === undefined ? usual : keyOf(request.key, parent);
        const { project } = optionsOf<{ project: string }>({ spec });
        const [job] = jobsWhere(call, { name: request.job, project });
        if (!job || !childWithKey(call, job, known.digest)) requireFreeBranches(life, [spec], call.env);
        return placeChild(call, openJob(call, request.job, project), known, planned);
      },
      placeFollowUp: (call, followUp, { key }) => (key === undefined ? undefined : placeFollowUp(call, followUp, key)),
      runEnded({ child }) {
        const job = jobOf(life.child(child.id));
        if (job) tellIfOver(core, job);
      },
      describe(child) {
        const { job, member } = optionsOf<JobOptions>(child);
        return member && { job, ...(member.key !== undefined && { key: member.key }) };
      },
      treesOfJob: (call, job) => treesOf(call, findJob(call, job)),
      pruned(children) {
        leaveJobs(core, children);
        database.write("DELETE FROM follow_up_keys WHERE child NOT IN (SELECT id FROM children)");
        dropEmptyJobs(core);
      },
    };
  },
  methods: {
    /** Oldest first. */
    jobs: method({
      input: z.strictObject({}),
      access: { only: "person", act: "lists the jobs" },
      route: "read",
      handle: (call): Job[] => jobsWhere(call).map((job) => summaryOf(call, job)),
    }),
    /** What is left to do in that job, or in each. */
    jobStatus: method({
      input: ofJob.partial(),
      access: "tree",
      handle(call, { job, cwd }): JobStatus[] {
        if (job !== undefined) return statusOf(call, [findJob(call, job, cwd)]);
        if (call.actor().child) throw new BroodError("refused", "Only a person lists the jobs, never an agent.");
        return statusOf(call, jobsWhere(call));
      },
    }),
    job: method({
      input: ofJob,
      access: "tree",
      route: "read",
      handle(call, request): JobListing {
        const job = findJob(call, request.job, request.cwd);
        const rows = childrenOf(call, job);
        const tasks = Object.fromEntries(rows.map(({ id, task }) => [id, task]));
        return { summary: summaryOf(call, job), children: rows.map(({ id }) => call.view(id)), tasks };
      },
    }),
    /** Cancels its children, or `only` those ids, with their descendants, all at once. Gives those that ended. */
    cancelJob: method({
      input: ofJob.extend({ only: z.array(id).optional() }),
      access: "tree",
      route: "act",
      async handle(call, request): Promise<Child[]> {
        const all = childrenOf(call, findJob(call, request.job, request.cwd)).map(({ id }) => id);
        const ids = all.filter((each) => request.only?.includes(each) ?? true);
        return (await cancelTrees(call.life, ids)).map(({ child }) => call.view(child.id));
      },
    }),
    retry: method({
      input: ofJob
        .partial()
        .extend({ ids: z.array(id).default([]), agent: z.string().min(1).optional(), env: variables.optional() }),
      access: { only: "descendants", act: "retry" },
      route: "act",
      handle(call, { ids, job, cwd, agent }): Promise<Child[]> {
        const ofTheJob = job === undefined ? [] : childrenOf(call, findJob(call, job, cwd));
        return retry(call, [...ids.map((each) => call.find(each)), ...ofTheJob], agent);
      },
    }),
  },
});
