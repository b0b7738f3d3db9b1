import { printable } from "../../lifecycle/index.js";
import { defineFeature, optionsOf } from "../feature.js";
import { isInRepository } from "../worktrees/index.js";

interface Kept {
  unconfined?: string[];
}

/** Of the phrases for what a definition asks in vain, those about what its child may not do. */
const CONFINING =
  /^(tools|disallowedTools|isolation|sandbox|hooks|maxTurns|maxSteps|steps)\b|^permissions? \(.*\b(deny|ask)\b|\(write it as (tools|disallowedTools|permission|isolation)/;

/** Warns in each report if a child is less confined than its definition asks. A note reaches only whoever starts it. */
export const confinement = defineFeature({
  hooks: ({ life }) => ({
    plan({ agent, cwd, env, keep }) {
      const unconfined = agent.unhonoured?.filter((phrase) => CONFINING.test(phrase)) ?? [];
      if (agent.isolated && !isInRepository(cwd, env)) unconfined.push(`isolation (${cwd} is not in a git repository)`);
      if (unconfined.length > 0) keep<Kept>({ unconfined });
    },
    runStarted(run) {
      const { unconfined } = optionsOf<Kept>(life.child(run.child.id));
      if (!unconfined) return;
      run.warn(printable(`It is less confined than its definition asks. Not honoured: ${unconfined.join("; ")}.`));
    },
  }),
});
