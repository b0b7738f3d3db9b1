import { z } from "zod";
import { option, optionsOf } from "../../../features/feature.js";
import { BroodError, runFailure, textOf } from "../../../lifecycle/index.js";
import { Git } from "../../../system/git.js";
import { type Change, requireWorktree, usersCheckoutOf } from "../../../worktrees/index.js";
import { type CheckFailure, judgeWith } from "../../checks/flakes.js";
import { checkOf, siteOf } from "../../checks/scratch.js";
import { type Attempt, defineGate, type Finding, type Objection, passed } from "../../gate.js";
import { draftMessage } from "../../queue/message.js";
import { verdictsOf } from "../../verdicts.js";
import { landingTerms } from "../merge.js";
import { type HookEvent, type InstalledHooks, installedHooks } from "./installed.js";
import { type Staged, withStagedChange } from "./staged.js";

declare module "../../verdicts.js" {
  interface Notes {
    /** The commit-msg hook has refused the message, so the author is asked for one. */
    asksForMessage?: boolean;
    /** The message that the author wrote when it was asked. */
    written?: string;
  }
}

const LONGEST_MESSAGE = 4000;
/** What a shell exits with if it cannot find a program. */
const NOT_FOUND = "exited with code 127";

/** The attempts in which a hook has rewritten the change. A second time, that might never end. */
const rewrittenIn = new WeakSet<Attempt>();

/** Runs the project's pre-commit and commit-msg hooks. What the first of them rewrites makes a new change. */
export const hooksGate = defineGate({
  name: "hooks",
  failure: "check",
  isForLanding: true,
  options: {
    verify: option(z.boolean(), {
      flag: "--no-verify",
      help: "land its work without running git's hooks",
      keep: "own",
    }),
  },
  hooks: () => ({
    plan({ call, request }) {
      if (request.verify === false && call.actor().child)
        throw new BroodError("refused", "Only a person can leave out the hooks, never an agent.");
    },
  }),
  termsOf(attempt) {
    const { skipsHooks, message = null } = landingTerms(attempt);
    const { verify } = optionsOf<{ verify?: boolean }>(attempt.core.life.child(attempt.child));
    return skipsHooks || verify === false ? undefined : JSON.stringify(message);
  },
  tries: () => 3,
  order({ core, child }, { asksForMessage }) {
    if (!asksForMessage) return "Put that right. The hooks are those of your base, so editing them changes nothing.";
    const hasSchema = optionsOf<{ schema?: unknown }>(core.life.child(child)).schema !== undefined;
    const how = hasSchema ? "Commit your work with it." : "Answer with that message and nothing else.";
    return `Write a commit message for your whole work that the hook accepts. ${how}`;
  },

  async judge(attempt, change, schedule) {
    if (!change || change.isEmpty || change.obstacle) return undefined;
    const { core, child, env } = attempt;
    const worktree = requireWorktree(core, child);
    const top = usersCheckoutOf(core, worktree);
    const hooks = await installedHooks(Git.in(top, env), top, worktree.repository);
    if (hooks.events.length === 0) return undefined;
    return schedule(() =>
      withStagedChange(siteOf(attempt), change, hooks, (staged) => runHooks(attempt, change, hooks, staged)),
    );
  },
});

async function runHooks(
  attempt: Attempt,
  change: Change,
  { events }: InstalledHooks,
  staged: Staged,
): Promise<Finding> {
  let { tree } = change;
  async function run(): Promise<CheckFailure | undefined> {
    const result = await staged.preCommit();
    tree = result.tree;
    return result.failure;
  }
  const check = checkOf(attempt, "pre-commit", run);
  const { failure, flake } = events.includes("pre-commit") ? await judgeWith(check) : {};
  if (failure) return objectionTo("pre-commit", failure);
  if (tree !== change.tree && rewrittenIn.has(attempt))
    return { state: "failed", summary: "The pre-commit hook keeps rewriting the work.", details: "" };

  const ofMessage = events.includes("commit-msg") ? await judgeMessage(attempt, change, staged) : undefined;
  if (ofMessage?.state === "failed") return ofMessage;
  if (tree !== change.tree) rewrittenIn.add(attempt);
  return { ...ofMessage, ...passed(flake), rewritten: tree === change.tree ? undefined : tree };
}

/** Tries our message, or the author's if it has written one, and then that of the author's last commit. */
async function judgeMessage(attempt: Attempt, change: Change, staged: Staged): Promise<Finding> {
  const { core, child, env } = attempt;
  const work = {
    author: core.life.child(child),
    worktree: requireWorktree(core, child),
    terms: landingTerms(attempt),
    change,
    env,
  };
  const git = Git.ofRepository(work.worktree.repository, env);
  const ofCommit = await git.run([
    "log",
    "-1",
    "--no-show-signature",
    "--no-merges",
    "--format=%B",
    change.head,
    `^${change.base}`,
    "--",
  ]);
  let objection: Objection | undefined;
  for (const written of [writtenMessage(attempt), ...(ofCommit ? [ofCommit] : [])]) {
    const draft = await draftMessage(core, git, work, written);
    const { failure, message } = await staged.commitMsg(draft);
    if (!failure) return { state: "passed", message, written };
    const { summary, details } = objectionTo("commit-msg", failure);
    objection ??= {
      state: "failed",
      summary,
      details: `${details}\n\nThe message was:\n\n${draft}`,
      asksForMessage: true,
    };
  }
  return objection as Objection;
}

/** The author's answer when it was asked for a message. That holds for a mended change too, until the work lands. */
function writtenMessage({ core, child, run }: Attempt): string | undefined {
  const verdicts = verdictsOf(core, child);
  const landing = verdicts.findLastIndex(({ gate, state }) => gate === "merge" && state !== "failed");
  const own = verdicts.slice(landing + 1).filter(({ gate }) => gate === "hooks");
  if (!run || !own.at(-1)?.asksForMessage) return own.findLast(({ written }) => written)?.written;
  const { store } = core.life;
  const answer = textOf(store, { child, said: store.lastSaid(child, run.row.number) }, LONGEST_MESSAGE);
  return (/^```.*\n([^`]+)^```/m.exec(answer)?.[1] ?? answer).trim() || undefined;
}

/** Throws if the hook could not be run at all, which no author can put right. */
function objectionTo(event: HookEvent, { fault, output }: CheckFailure): Objection {
  const summary = `The project's ${event} hook ${fault}.`;
  if (fault !== NOT_FOUND && !/^husky - command not found/m.test(output))
    return { state: "failed", summary, details: output };
  const hint = "Have worktree.setup install what the hook needs, or give --no-verify. Its work is kept.";
  throw runFailure("check", `The project's ${event} hook needs a program that a new worktree lacks. ${hint} ${output}`);
}
