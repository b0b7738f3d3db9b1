import { spawn } from "node:child_process";
import { findProgram } from "../../config/find-program.js";
import type { Environment, Run } from "../../lifecycle/index.js";
import { isUnattended } from "../children.js";
import { defineFeature, optionsOf } from "../feature.js";

/** Each keeps the machine from sleeping while its `cat` runs, and that ends with this process at the latest. */
const INHIBITORS = [
  ["caffeinate", "-i", "cat"],
  ["systemd-inhibit", "--what=idle:sleep", "--who=broodkit", "--why=A job is at work", "cat"],
];

/** Keeps the machine awake for as long as a task of a job is on its way to a branch. */
export const keepAwake = defineFeature({
  hooks({ life }) {
    const runs = new Set<Run>();
    let release: (() => Promise<unknown>) | undefined;
    return {
      runStarted(run) {
        const child = life.child(run.child.id);
        if (!isUnattended(child) || optionsOf<{ job?: string }>(child).job === undefined) return;
        if (runs.size === 0) release = inhibitSleep(run.env ?? process.env);
        runs.add(run);
        run.scope.defer(() => (runs.delete(run) && runs.size === 0 ? release?.() : undefined));
      },
    };
  },
});

/** Gives what lets the machine sleep again. Nothing, if the system has no program for this. */
function inhibitSleep(env: Environment): (() => Promise<unknown>) | undefined {
  const [program, ...args] = INHIBITORS.find(([name = ""]) => findProgram(name, { env, cwd: "/" })) ?? [];
  if (!program) return undefined;
  const inhibitor = spawn(program, args, { cwd: "/", env, detached: true, stdio: ["pipe", "ignore", "ignore"] });
  const ended = new Promise((resolve) => inhibitor.on("error", resolve).on("exit", resolve));
  return () => {
    inhibitor.stdin?.destroy();
    return ended;
  };
}
