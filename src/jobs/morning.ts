// A job as a person reads it in the morning: what needs them first, and then what landed, the riskiest first.
import { dirname } from "node:path";
import pMap from "p-map";
import type { Call, Core } from "../features/feature.js";
import { commitRowsOf, flakesOfJob, ownCommitOf, secretsCleaner } from "../landing/index.js";
import { BroodError, paced } from "../lifecycle/index.js";
import type { Flake, Job, Outcomes, Task } from "../records.js";
import { Git } from "../system/git.js";
import { commitsNamed } from "../system/git-history.js";
import { withoutSecrets } from "../system/secrets.js";
import { changeIn, type Diff, diff, worktreeOf } from "../worktrees/index.js";
import { callersProject, type JobRow } from "./jobs.js";
import { type Status, statusOf, viewTask } from "./outcome.js";
import { outcomesOf, summaryOf } from "./progress.js";
import { type TaskRow, tasksWhere } from "./tasks.js";

export interface Morning {
  summary: Job;
  outcomes: Outcomes;
  /** In the order in which they are shown. */
  tasks: MorningTask[];
  flakes: Flake[];
  /** Those that its tasks have landed on. */
  branches: { name: string; isGone: boolean }[];
}

export interface MorningTask extends Pick<Status, "step" | "output" | "waitsFor"> {
  task: Task;
  needsPerson: boolean;
  size?: { added: number; removed: number };
  /** Why landed work deserves a closer look, the gravest first. */
  risks: Risk[];
}

const RISKS = ["overruled", "changes-tests", "edits CI", "edits dependencies", "large"] as const;
type Risk = (typeof RISKS)[number];

/** Untested work of more lines than this is large. */
const LARGE = 200;
/** Work that has not landed is read from its worktree, so only this many are measured. */
const MOST_MEASURED = 40;

const OF_CI =
  /^(?:\.github\/(?:workflows|actions)\/|\.(?:gitea|forgejo)\/workflows\/|\.(?:ci|circleci|buildkite|woodpecker)\/|(?:\.(?:gitlab-ci|travis|drone|woodpecker)|azure-pipelines|bitbucket-pipelines)\.ya?ml$|Jenkinsfile$)/;
const OF_DEPENDENCIES =
  /(?:^|\/)(?:package(?:-lock)?\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|[^/]+\.lockb?|requirements[^/]*\.(?:txt|in)|pyproject\.toml|setup\.(?:py|cfg)|Pipfile|Cargo\.toml|go\.(?:mod|sum)|Gemfile|composer\.json|pom\.xml|build\.gradle(?:\.kts)?|mix\.exs|[^/]+\.csproj|\.gitmodules)$/;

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
    const [task, { step, output, waitsFor }] = [viewTask(call, job.name, row), statusOf(call, child)];
    const isAsking = call.life.live.get(child.id)?.waiting?.request !== undefined;
    if (isAsking) Object.assign(task, { reason: "It waits for your answer.", next: "brood requests" });
    const needsPerson =
      isAsking || (step !== undefined && step !== "wait") || task.outcome === "failed" || task.outcome === "blocked";
    return { task, step, output, waitsFor, needsPerson, risks: [] };
  });
  const morning = { summary: summaryOf(call, job), outcomes: outcomesOf(call, job), flakes: flakesOfJob(call, job.id) };
  await measure(call, tasks);
  const git = Git.in(job.project, call.env ?? process.env);
  const names = new Set(tasks.flatMap(({ task }) => (task.commits && task.branch) || []));
  const branches = await pMap(names, async (name) => ({ name, isGone: !(await git.tipOf(name).catch(() => name)) }));
  return { ...morning, branches, tasks: tasks.toSorted((a, b) => rankOf(a) - rankOf(b)) };
}

/** Takes every secret out of what agents and plans have said, so that it can be passed on. */
export async function clearSecrets(call: Call & Core, { tasks }: Morning): Promise<void> {
  const { env = process.env } = call;
  const [worktree] = tasks.flatMap(({ task }) => worktreeOf(call, task.child ?? "") ?? []);
  const clear = worktree ? await secretsCleaner(call, worktree, env) : (text: string) => withoutSecrets(text, env);
  for (const { task } of tasks) {
    for (const field of ["key", "title", "reason"] as const) if (task[field]) task[field] = await clear(task[field]);
  }
}

function rankOf({ task: { outcome }, needsPerson, waitsFor, risks: [risk] }: MorningTask): number {
  if (needsPerson) return waitsFor === undefined ? 0 : 1;
  if (outcome === "landed") return 2 + (risk ? RISKS.indexOf(risk) : RISKS.length);
  return 10 + ["completed", "unneeded", "dropped", "working", "waiting"].indexOf(outcome);
}

/** Notes each task's size and risks. Where git cannot tell, a task has no size. */
async function measure(call: Call & Core, tasks: MorningTask[]): Promise<void> {
  const { env = process.env } = call;
  const commitsOf = ({ task }: MorningTask): string[] =>
    task.commits ? commitRowsOf(call, task.child ?? "").map(ownCommitOf) : [];
  const landed = tasks.filter(({ task }) => task.commits);
  const { repository } = worktreeOf(call, landed.at(-1)?.task.child ?? "") ?? {};
  const commits = repository
    ? await commitsNamed(Git.ofRepository(repository, env), landed.flatMap(commitsOf)).catch(() => [])
    : [];
  const filesOf = new Map(commits.map(({ id, files }) => [id, files]));
  for (const each of landed) {
    const { plan } = worktreeOf(call, each.task.child ?? "") ?? {};
    const files = commitsOf(each)
      .flatMap((id) => filesOf.get(id) ?? [])
      .filter(({ path }) => path !== plan?.path && dirname(path) !== plan?.path);
    each.size = sizeOf(files);
    each.risks = risksOf(each);
  }

  async function measureKept(each: MorningTask): Promise<void> {
    const worktree = worktreeOf(call, each.task.child ?? "");
    if (!worktree?.stage || call.life.live.has(worktree.owner)) return;
    each.size = sizeOf((await diff(call, worktree, await changeIn(call, worktree, env), env)).files);
  }
  const kept = tasks.filter(
    ({ task, needsPerson, waitsFor }) => !task.commits && ((needsPerson && !waitsFor) || task.outcome === "dropped"),
  );
  await pMap(kept.slice(0, MOST_MEASURED), (each) => measureKept(each).catch(() => undefined), { concurrency: 4 });
}

function sizeOf(files: Diff["files"]): MorningTask["size"] {
  const sum = (key: "added" | "removed"): number => files.reduce((lines, file) => lines + (file[key] ?? 0), 0);
  return files.length > 0 ? { added: sum("added"), removed: sum("removed") } : undefined;
}

function risksOf({
  task: { verdicts, evidence, files = [] },
  size: { added, removed } = { added: 0, removed: 0 },
}: MorningTask): Risk[] {
  const has: Record<Risk, boolean> = {
    overruled: verdicts.some(({ state }) => state === "overruled"),
    "changes-tests": evidence === "changes-tests",
    "edits CI": files.some((path) => OF_CI.test(path)),
    "edits dependencies": files.some((path) => OF_DEPENDENCIES.test(path)),
    large: evidence !== "proven" && added + removed > LARGE,
  };
  return RISKS.filter((risk) => has[risk]);
}
