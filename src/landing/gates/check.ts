import { existsSync } from "node:fs";
import { z } from "zod";
import { option, optionsOf, text } from "../../features/feature.js";
import { planCommand } from "../../features/permissions/index.js";
import { runCommand } from "../../features/run-command.js";
import { printable, record, someOf } from "../../lifecycle/index.js";
import { type Edit, Git, MODES } from "../../system/git.js";
import type { Finished } from "../../system/shell-script.js";
import { type Change, withFrozenChange, worktreeOf } from "../../worktrees/index.js";
import { type CheckFailure, failureIn, type Judgement, judgeWith, runOnce } from "../checks/flakes.js";
import { checkOf, type ScratchCommand } from "../checks/scratch.js";
import { type Attempt, defineGate, type Finding, passed } from "../gate.js";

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

  judge: (attempt, change, schedule) => schedule(() => judgeByCheck(attempt, change)),
});

/** The child's own check, for a worktree other than its own. */
export function ownCheck(attempt: Attempt): ScratchCommand | undefined {
  const { check: script, checkArgs: args } = optionsFor(attempt);
  return script ? { script, args, folder: worktreeOf(attempt.core, attempt.child)?.folder } : undefined;
}

async function judgeByCheck(attempt: Attempt, change: Change | undefined): Promise<Finding> {
  const { core, child, env } = attempt;
  const { check: command = "", checkArgs } = optionsFor(attempt);
  const shown = `\`${command}\`${checkArgs?.length ? `, with the arguments ${JSON.stringify(checkArgs)},` : ""}`;
  notify(attempt, `Checking with ${shown.replace(/,$/, "")}`);
  let fixes: Edit[] = [];
  let hasFailed = false;
  async function run(): Promise<CheckFailure | undefined> {
    const first = await runCheck(attempt, change, 1);
    // A process that the agent left running may have edited the files under the check, so that result proves nothing.
    const isInDoubt = first.edits.length > 0 && !(first.fault && hasFailed);
    const { edits, ...last } = isInDoubt ? await runCheck(attempt, change, 2) : first;
    // A formatter's edit is the same however often it runs, and a log's is not.
    fixes = edits.filter((edit) => first.edits.some(({ after }) => after.object === edit.after.object));
    // The files that the check writes itself, it writes on every run.
    const wasUndisturbed = first.edits.every(({ path }) => edits.some((edit) => edit.path === path));
    const failure = failureIn(first.fault && wasUndisturbed ? first : last);
    hasFailed ||= failure !== undefined;
    return failure;
  }
  const { cwd } = core.life.child(child).spec;
  const [worktree, check] = [worktreeOf(core, child), checkOf(attempt, command, run)];
  // Only in a worktree can a check be repeated on the same files.
  const { failure, flake }: Judgement = worktree ? await judgeWith(check) : { failure: await runOnce(check) };
  if (failure) return { state: "failed", summary: `The check ${shown} ${failure.fault}.`, details: failure.output };

  const own = change && fixes[0] ? await Git.in(cwd, env).changedPaths(change.base, change.tree) : [];
  const fixed = own.filter((path) => fixes.some((edit) => edit.path === path));
  const summary = `The check ${shown} rewrote ${printable(someOf(fixed, 10))}, so it has not passed the work as it is.`;
  return fixed[0] ? { state: "failed", summary, details: "Run it, and keep what it changes." } : passed(flake);
}

/** Runs the check so many times in a row. Its `edits` are to files that were there before, and are taken back. */
async function runCheck(
  attempt: Attempt,
  change: Change | undefined,
  times: 1 | 2,
): Promise<Finished & { edits: Edit[] }> {
  const { core, child, env } = attempt;
  const { check: script = "", checkArgs: args } = optionsFor(attempt);
  const once = (): Promise<Finished> =>
    runCommand(core, attempt, { script, args, cwd: core.life.child(child).spec.cwd });
  // The second run finds the files as the first left them, so only the first one's result counts.
  const run = (): Promise<Finished> =>
    once().then((result) => (times === 1 || result.fault ? result : once().then(() => result)));
  const worktree = worktreeOf(core, child);
  if (worktree?.stage !== "ready" || !existsSync(worktree.path)) return { ...(await run()), edits: [] };
  const { value, restored } = await withFrozenChange(core, worktree, change, env, run);
  if (restored) notify(attempt, restored.notice);
  return { ...value, edits: restored?.edits.filter(({ before }) => before.mode !== MODES.missing) ?? [] };
}

function notify({ core, run }: Attempt, text: string): void {
  if (run) record(core.life, run, { kind: "notice", text });
}
