import { readFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { defineAgent } from "../../src/index.js";
import { edit } from "../support/author.js";
import { manualClock } from "../support/clock.js";
import { planOf } from "../support/plan-world.js";
import { git, repository, write } from "../support/repository.js";
import { scratch, world } from "../support/world.js";

/** A clock on which every `sleep` passes at once, so that a follow looks again without a test's help. No time limit expires. */
export function hastyClock() {
  const clock = manualClock();
  const pauses = new Set<NodeJS.Timeout>();
  onTestFinished(() => {
    for (const pause of pauses) clearTimeout(pause);
  });
  let skipped = 0;
  return {
    ...clock,
    /** How long a wait takes in truth. */
    realPause: 150,
    now: () => clock.now() + skipped,
    after(ms, callback) {
      if (!/^ +at sleep /m.test(new Error().stack)) return clock.after(ms, callback);
      const pause = setTimeout(() => {
        skipped += ms;
        callback();
      }, this.realPause);
      pauses.add(pause);
      return () => clearTimeout(pause);
    },
  };
}

/**
 * A project whose remote is on that forge, after a night on these tasks. At each later turn a task's author does its
 * `mend`, which may be a function of the turn.
 */
export async function project(
  forge,
  tasks,
  { files = {}, check = "true", clock = hastyClock(), settings = {}, work = {} } = {},
) {
  const [repo, log] = [repository({ "plan.md": planOf(tasks), ...files }), `${scratch()}/checks`];
  git(repo, "remote", "add", "origin", forge.remote);
  git(repo, "push", "-q", "origin", "main");
  const [begun, mends] = [new Set(), []];
  const author = defineAgent(async function* (turn) {
    const [, key] = /^Do (\w+)/m.exec(turn.history()[0].text);
    const { edits, mend = {}, spends = 0 } = tasks[key];
    yield { kind: "usage", usage: { costUsd: spends } };
    if (!begun.has(turn.id)) {
      begun.add(turn.id);
      edit(turn.cwd, edits);
      return tasks[key].says ?? `Did ${key}.`;
    }
    mends.push({ key, text: turn.text });
    return (typeof mend === "function" ? await mend(turn) : edit(turn.cwd, mend)) ?? `Mended ${key}.`;
  });
  const env = { GH_TOKEN: "", GITHUB_TOKEN: "", GITEA_TOKEN: "", ...forge.env };
  const { brood, home } = await world({ agents: { author }, clock, forge: forge.setting, ...settings });
  write("/", { [log]: "" });
  const terms = {
    cwd: repo,
    agent: "author",
    sandbox: false,
    mergeCheck: `echo "$GH_TOKEN$GITEA_TOKEN" >> ${log}; ${check}`,
    ...work,
  };
  const night = () => brood.work("plan.md", { concurrency: 1, ...terms });
  await night();
  await forge.hasCommits?.();

  const notes = [];
  void (async () => {
    for await (const event of brood.events({ after: 0 })) if (event.type === "pull-request") notes.push(event);
  })();
  const remoteTip = (branch = "brood-plan") => git(repo, "ls-remote", "origin", `refs/heads/${branch}`).split("\t")[0];
  return {
    ...{
      brood,
      home,
      repo,
      clock,
      mends,
      night,
      notes,
      remoteTip,
      setEnv: (variables) => Object.assign(env, variables),
    },
    git: (...args) => git(repo, ...args),
    pr: (options = {}) => brood.pr({ cwd: repo, env, ...options }),
    follow: (options = {}) => brood.pr({ cwd: repo, env, follow: true, background: true, ...options }),
    /** For each run of the check, the token that it was given. */
    checks: () => readFileSync(log, "utf8").split("\n").slice(0, -1),
    forPerson: () => notes.flatMap(({ needsPerson, note }) => (needsPerson ? note : [])),
    drop: async (key) => brood.drop([(await brood.status({ cwd: repo })).find((task) => task.key === key).child]),
    remoteBranches: () => git(repo, "ls-remote", "--heads", "origin").match(/(?<=refs\/heads\/).+/g),
    remoteFiles: (branch = "brood-plan") =>
      git(repo, "ls-tree", "-r", "--name-only", remoteTip(branch))
        .split("\n")
        .filter((name) => name !== "plan.md"),
    remoteText: (path, branch = "brood-plan") => git(repo, "show", `${remoteTip(branch)}:${path}`),
    /** Commits to a branch of the remote from another clone, and gives that commit. */
    colleague(branch, edits, ...flags) {
      const clone = scratch();
      git(clone, "clone", "-q", "-b", branch, forge.remote, ".");
      edit(clone, edits);
      git(clone, "add", "-A");
      git(
        clone,
        "-c",
        "user.name=Mate",
        "-c",
        "user.email=mate@example.com",
        "commit",
        "-q",
        ...(flags[0] ? flags : ["-m", "By hand"]),
      );
      git(clone, "push", "-q", "--force", "origin", branch);
      return git(clone, "rev-parse", "HEAD");
    },
  };
}
