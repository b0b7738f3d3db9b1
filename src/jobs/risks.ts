// How large each task's work is, and whether it deserves a closer look.
import pMap from "p-map";
import type { Call, Core } from "../features/feature.js";
import { branchCommitOf, commitRowsOf, ownCommitOf } from "../landing/index.js";
import type { Task } from "../records.js";
import { Git } from "../system/git.js";
import { commitsNamed } from "../system/git-history.js";
import { changeIn, type Diff, diff, requireWorktree, worktreeOf, worktreeOwners } from "../worktrees/index.js";

export type Size = { added: number; removed: number };

export const RISKS = ["overruled", "changes-tests", "edits CI", "edits dependencies", "large"] as const;
export type Risk = (typeof RISKS)[number];

/** Untested work of more lines than this is large. */
const LARGE = 200;
/** Work that has not landed is read from its worktree, so only this many are measured. */
const MOST_MEASURED = 40;

const OF_CI =
  /^(?:\.github\/(?:workflows|actions)\/|\.(?:gitea|forgejo)\/workflows\/|\.(?:ci|circleci|buildkite|woodpecker)\/|(?:\.(?:gitlab-ci|travis|drone|woodpecker)|azure-pipelines|bitbucket-pipelines)\.ya?ml$|Jenkinsfile$)/;
const OF_DEPENDENCIES =
  /(?:^|\/)(?:package(?:-lock)?\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|[^/]+\.lockb?|requirements[^/]*\.(?:txt|in)|pyproject\.toml|setup\.(?:py|cfg)|Pipfile|Cargo\.toml|go\.(?:mod|sum)|Gemfile|composer\.json|pom\.xml|build\.gradle(?:\.kts)?|mix\.exs|[^/]+\.csproj|\.gitmodules)$/;

/** By child, the size of what it has landed, or else of the work that it keeps. Where git cannot tell, there is none. */
export async function sizesOf(call: Call & Core, tasks: Task[]): Promise<Map<string, Size>> {
  const { env = process.env } = call;
  const sizes = new Map<string, Size>();
  const add = (child: string, files: Diff["files"]): void => {
    const sum = (key: keyof Size): number =>
      files.reduce((lines, file) => lines + (file[key] ?? 0), sizes.get(child)?.[key] ?? 0);
    if (files.length > 0) sizes.set(child, { added: sum("added"), removed: sum("removed") });
  };

  const landed = tasks.flatMap(({ child, commits }) => (commits && child) || []);
  const { repository, plan } = worktreeOf(call, landed.at(-1) ?? "") ?? {};
  const owners = new Map(landed.flatMap((child) => commitRowsOf(call, child).map((row) => [ownCommitOf(row), child])));
  const commits = repository
    ? await commitsNamed(Git.ofRepository(repository, env), [...owners.keys()]).catch(() => [])
    : [];
  for (const commit of commits) {
    const { ticks } = branchCommitOf(commit, plan ? [plan.path] : []);
    add(
      owners.get(commit.id) ?? "",
      commit.files.filter(({ path }) => !ticks.includes(path)),
    );
  }

  const owning = new Set(worktreeOwners(call));
  const keeping = tasks.flatMap(({ child = "", commits }) =>
    !commits && owning.has(child) && !call.life.live.has(child) ? child : [],
  );
  async function measure(child: string): Promise<void> {
    const worktree = requireWorktree(call, child);
    add(child, (await diff(call, worktree, await changeIn(call, worktree, env), env)).files);
  }
  await pMap(keeping.slice(0, MOST_MEASURED), (child) => measure(child).catch(() => undefined), { concurrency: 4 });
  return sizes;
}

/** Of a task that has landed, the gravest first. */
export function risksOf(
  { verdicts, evidence, files = [] }: Task,
  { added, removed }: Size = { added: 0, removed: 0 },
): Risk[] {
  const has: Record<Risk, boolean> = {
    overruled: verdicts.some(({ state }) => state === "overruled"),
    "changes-tests": evidence === "changes-tests",
    "edits CI": files.some((path) => OF_CI.test(path)),
    "edits dependencies": files.some((path) => OF_DEPENDENCIES.test(path)),
    large: evidence !== "proven" && added + removed > LARGE,
  };
  return RISKS.filter((risk) => has[risk]);
}
