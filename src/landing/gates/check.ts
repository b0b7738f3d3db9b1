import { existsSync } from "node:fs";
import { z } from "zod";
import { option, optionsOf, text } from "../../features/feature.js";
import { planCommand } from "../../features/permissions/index.js";
import { runCommand } from "../../features/run-command.js";
import { printable, record, someOf } from "../../lifecycle/index.js";
import { MODES } from "../../system/git.js";
import type { Finished } from "../../system/shell-script.js";
import { type Change, withFrozenChange, worktreeOf } from "../../worktrees/index.js";
import { type Attempt, defineGate } from "../gate.js";

/** A shell command that must pass in the child's directory, and its `$1` and on. */
interface CheckOptions {
  check?: string;
  checkArgs?: string[];
}

const optionsFor = ({ core, child }: Attempt): CheckOptions => optionsOf<CheckOptions>(core.life.child(child));

/** Runs the child's own check. In a worktree, what the check writes is taken back, since it is no part of the work. */
export const checkGate = defineGate({
  name: "check",
  failure: "check",
  options: {
    check: option(text, { flag: "--check <command>", help: "a command that must pass when it is done", keep: "own" }),
    checkArgs: option(z.array(z.string()), { keep: "own" }),
  },
  hooks: (core) => ({ plan: (draft) => planCommand(core, draft, draft.request.check) }),
  termsOf(attempt) {
    const { check, checkArgs = [] } = optionsFor(attempt);
    return check && JSON.stringify([check, ...checkArgs]);
  },
  tries: () => 2,
  order: () => "Put that right. You have this one turn for it.",

  async judge(attempt, change) {
    const { check, checkArgs } = optionsFor(attempt);
    const shown = `\`${check}\`${checkArgs?.length ? `, with the arguments ${JSON.stringify(checkArgs)},` : ""}`;
    notify(attempt, `Checking with ${shown.replace(/,$/, "")}`);
    const first = await runCheck(attempt, change);
    // A process that the agent left running may have edited the files under the check, so that pass proves nothing.
    const { fault, output } = first.isDisturbed && !first.fault ? await runCheck(attempt, change) : first;
    return fault ? { state: "failed", summary: `The check ${shown} ${fault}.`, details: output } : { state: "passed" };
  },
});

/** A check is disturbed if a file of the change was edited or removed while it ran. */
async function runCheck(attempt: Attempt, change: Change | undefined): Promise<Finished & { isDisturbed?: boolean }> {
  const { core, child, env } = attempt;
  const { check: script = "", checkArgs: args } = optionsFor(attempt);
  const run = (): Promise<Finished> =>
    runCommand(core, attempt, { script, args, cwd: core.life.child(child).spec.cwd });
  const worktree = worktreeOf(core, child);
  if (worktree?.stage !== "ready" || !existsSync(worktree.path)) return run();

  const { value, restored } = await withFrozenChange(core, worktree, change, env, run);
  if (!restored) return value;
  const paths = restored.edits.map(({ path }) => printable(path));
  const where = `\`git show ${restored.commit}\` has it.`;
  notify(attempt, `What was written during the check is taken back: ${someOf(paths, 10)}. ${where}`);
  return { ...value, isDisturbed: restored.edits.some(({ before }) => before.mode !== MODES.missing) };
}

function notify({ core, run }: Attempt, text: string): void {
  if (run) record(core.life, run, { kind: "notice", text });
}
