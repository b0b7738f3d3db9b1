import { boundsOf } from "../../features/sandbox/index.js";
import { printable, someOf } from "../../lifecycle/index.js";
import { fields, Git } from "../../system/git.js";
import { requireWorktree } from "../../worktrees/index.js";
import { defineGate } from "../gate.js";

/** The settings whose commands git runs by itself, as it reads, writes or merges a checkout's files. */
const COMMANDS =
  "^(filter\\..*\\.(clean|smudge|process)|merge\\..*\\.driver|diff\\..*\\.(textconv|command)|core\\.fsmonitor)$";

/** Keeps a sandboxed child's change to a script that the user's git runs from landing, since that runs unconfined. */
export const gitScriptsGate = defineGate({
  name: "git-scripts",
  failure: "check",
  isForLanding: true,
  termsOf: ({ core, child }) => boundsOf(core.life.child(child)) && "sandboxed",
  tries: () => 2,
  order: () => "Put those files back as they were, and say in your result what a person should change in them.",
  async judge({ core, child, env }, change) {
    if (!change) return { state: "passed" };
    const git = Git.ofRepository(requireWorktree(core, child).repository, env);
    const words = fields(await git.ask(["config", "-z", "--get-regexp", COMMANDS])).flatMap((setting) =>
      setting.split(/[\s"'`=;&|()<>]+/).slice(1),
    );
    const isRun = (path: string): boolean => words.some((word) => word === path || word.endsWith(`/${path}`));
    const scripts = words.length > 0 ? (await git.changedPaths(change.base, change.tree)).filter(isRun) : [];
    if (scripts.length === 0) return { state: "passed" };
    const summary = printable(`It changes ${someOf(scripts, 10)}, which git would run outside the sandbox.`);
    return { state: "failed", summary, details: "" };
  },
});
