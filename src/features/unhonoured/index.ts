import { printable } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import { worktreePlanOf } from "../../worktrees/index.js";
import { type ChosenAgent, type Draft, defineFeature, optionsOf } from "../feature.js";

interface Kept {
  unconfined?: string[];
}

/** Of the phrases for what a definition asks in vain, those about what its child may not do. */
const CONFINING =
  /^(tools|disallowedTools|isolation|readonly|sandbox|hooks|maxTurns|maxSteps|steps)\b|^permission\w* \(.*\b(deny|ask|plan|in the description)\b|\(write it as (tools|disallowedTools|permission|isolation)/i;

/** Warns in each report if a child is less confined than its definition asks. A note reaches only whoever starts it. */
export const unhonoured = defineFeature({
  hooks: ({ life }) => ({
    async plan({ agent, cwd, env, keep }) {
      const unconfined = unhonouredBy(agent);
      if (agent.isolated && !(await Git.in(cwd, env).isInRepository()))
        unconfined.push(`isolation (${cwd} is not in a git repository)`);
      if (unconfined.length > 0) keep<Kept>({ unconfined });
    },
    runStarted(run) {
      const { unconfined } = optionsOf<Kept>(life.child(run.child.id));
      if (unconfined) run.warn(warningOf("It", unconfined));
    },
  }),
});

/** The same warning for an agent that takes over a child, and so works where that child does. */
export function unconfinedTakeover(agent: ChosenAgent, child: Pick<Draft, "spec">): string | undefined {
  const unconfined = unhonouredBy(agent);
  if (agent.isolated && !worktreePlanOf(child)) {
    unconfined.push("isolation (it takes over a child that has no worktree of its own)");
  }
  return unconfined.length > 0 ? warningOf(agent.name, unconfined) : undefined;
}

function unhonouredBy({ unhonoured: phrases = [] }: ChosenAgent): string[] {
  return phrases.filter((phrase) => CONFINING.test(phrase));
}

function warningOf(who: string, unconfined: string[]): string {
  return printable(`${who} is less confined than its definition asks. Not honoured: ${unconfined.join("; ")}.`);
}
