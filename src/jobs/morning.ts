// A job as a person reads it in the morning: what needs them first, and then what landed, the riskiest first.

import pMap from "p-map";
import type { Call, Core } from "../features/feature.js";
import { waitingPhrase } from "../format.js";
import { flakesOfJob, secretsCleaner, startOfOwnBranch, type Terms } from "../landing/index.js";
import { BroodError, paced } from "../lifecycle/index.js";
import type { Flake, Job, Outcomes, Task } from "../records.js";
import { Git } from "../system/git.js";
import { withoutSecrets } from "../system/secrets.js";
import { worktreeOf } from "../worktrees/index.js";
import { callersProject, type JobRow } from "./jobs.js";
import { type Status, taskInFull } from "./outcome.js";
import { outcomesOf, summaryOf } from "./progress.js";
import { RISKS, type Risk, risksOf, type Size, sizesOf } from "./risks.js";
import { type TaskRow, tasksWhere } from "./tasks.js";

export interface Morning {
  summary: Job;
  outcomes: Outcomes;
  /** In the order in which they are shown. */
  tasks: MorningTask[];
  flakes: Flake[];
  /** Those that its tasks have landed on. One `isOwn` if broodkit made it, and `isBase` if the job began from it. */
  branches: { name: string; isGone: boolean; isOwn?: boolean; isBase?: boolean }[];
}

export interface MorningTask extends Pick<Status, "step" | "output" | "waitsFor"> {
  task: Task;
  needsPerson: boolean;
  size?: Size;
  /** The branch and the check that were last asked for its work. */
  terms?: Pick<Terms, "branch" | "check">;
  /** Why landed work deserves a closer look, the gravest first. */
  risks: Risk[];
  /** Those risks, and then its evidence. Of a task at work, what it is waiting on. */
  marks: string[];
  /** The first test that landed work has removed, skipped or thinned out, or what a gate had against dropped work. */
  note?: string;
}

type Cleaner = (text: string) => Promise<string>;

/** The job of this project that a task has last joined, unless one is at work. */
export function newestJob(call: Call & Core, cwd?: string): JobRow {
  const project = callersProject(call, cwd);
  const sql = `SELECT jobs.* FROM jobs JOIN job_tasks ON job = jobs.id WHERE project = ?
               ORDER BY isBusy DESC, job_tasks.rowid DESC LIMIT 1`;
  const job = call.database.get<JobRow>(sql, project);
  if (job) return job;
  throw new BroodError(
    "not_found",
    `There is no job in ${project}. \`brood work PLAN\` starts one, and \`brood jobs\` lists those of all projects.`,
  );
}

export async function morningOf(call: Call & Core, job: JobRow): Promise<Morning> {
  const tasks = await paced<TaskRow, MorningTask>(tasksWhere(call, "job = ?", job.id), (row) => {
    const child = call.life.store.child(row.child);
    if (!child) return [];
    const line = taskInFull(call, job.name, child, row.key);
    const { task, step } = line;
    const { waiting } = call.life.live.get(child.id) ?? {};
    const isAsking = waiting?.request !== undefined;
    if (isAsking) Object.assign(task, { reason: "It waits for your answer.", next: "brood requests" });
    const needsPerson =
      isAsking || (step !== undefined && step !== "wait") || task.outcome === "failed" || task.outcome === "blocked";
    return {
      ...line,
      needsPerson,
      risks: [],
      marks: waiting && !isAsking ? [waiting.gate ? `at the ${waiting.gate}` : waitingPhrase(waiting)] : [],
      note: task.outcome === "dropped" ? objectionIn(task) : lossIn(task),
    };
  });
  const morning = { summary: summaryOf(call, job), outcomes: outcomesOf(call, job), flakes: flakesOfJob(call, job.id) };
  const sizes = await sizesOf(
    call,
    tasks.map(({ task }) => task),
  );
  for (const line of tasks) {
    line.size = sizes.get(line.task.child ?? "");
    const { commits, evidence, outcome } = line.task;
    if (commits) line.risks = risksOf(line.task, line.size);
    if (outcome === "landed") line.marks = [...new Set([...line.risks, ...(evidence ? [evidence] : [])])];
  }
  const git = Git.in(job.project, call.env ?? process.env);
  const names = new Set(tasks.flatMap(({ task }) => (task.commits && task.branch) || []));
  const { beganOn } = worktreeOf(call, tasks.find(({ task }) => task.commits)?.task.child ?? "") ?? {};
  const branches = await pMap(names, async (name) => ({
    name,
    isGone: !(await git.tipOf(name).catch(() => name)),
    isOwn: (await startOfOwnBranch(git, name).catch(() => undefined)) !== undefined,
    isBase: name === beganOn,
  }));
  return { ...morning, branches, tasks: tasks.toSorted((a, b) => rankOf(a) - rankOf(b)) };
}

/** Takes every secret out of what agents and plans have said, so that it can be passed on. */
export async function clearSecrets(call: Call & Core, { tasks }: Morning, given?: Cleaner): Promise<void> {
  const { env = process.env } = call;
  const [worktree] = tasks.flatMap(({ task }) => worktreeOf(call, task.child ?? "") ?? []);
  const clear: Cleaner =
    given ?? (worktree ? await secretsCleaner(call, worktree, env) : (text) => withoutSecrets(text, env));
  for (const line of tasks) {
    const { task } = line;
    line.note &&= await clear(line.note);
    for (const field of ["key", "title", "reason"] as const) if (task[field]) task[field] = await clear(task[field]);
  }
}

function objectionIn({ verdicts }: Task): string | undefined {
  return verdicts.find(({ state }) => state === "failed")?.detail?.split("\n")[0];
}

/** The guard's pass lists what the tests have lost, each place on a line of its own above the lines in question. */
function lossIn({ outcome, verdicts }: Task): string | undefined {
  const { detail = "" } = verdicts.find(({ gate, state }) => gate === "guard" && state === "passed") ?? {};
  const [first, ...others] = outcome === "landed" ? detail.split("\n").filter((line) => /^\S/.test(line)) : [];
  return first && `${first}${others[0] ? ", and more" : ""}`;
}

function rankOf({ task: { outcome }, needsPerson, waitsFor, risks: [risk] }: MorningTask): number {
  if (needsPerson) return waitsFor === undefined ? 0 : 1;
  if (outcome === "landed") return 2 + (risk ? RISKS.indexOf(risk) : RISKS.length);
  return 10 + ["completed", "unneeded", "dropped", "working", "waiting"].indexOf(outcome);
}
