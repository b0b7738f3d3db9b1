import { z } from "zod";
import { BroodError } from "../../lifecycle/index.js";
import { type Draft, defineFeature, option, optionsOf } from "../feature.js";

const BRIEFING =
  "You are a coordinator. You can read and delegate, but you cannot edit files or run commands: your workers can. " +
  "Split the work into parts that stand alone, and start a worker for each with spawn_agent, in the background " +
  "where they can work at once. Give workers that edit the same files a worktree each. Check each report against " +
  "the files, send a worker back if it falls short, and end with one result that combines them.";

/** A child that is held to reading and delegating. Its workers get its policy without that restriction. */
export const coordinator = defineFeature({
  options: {
    coordinator: option(z.boolean(), {
      flag: "--coordinator",
      help: "let it read and delegate, but not edit or run commands",
      keep: "own",
    }),
  },
  hooks: () => ({
    plan(draft) {
      if (draft.request.coordinator) requireDelegation(draft);
    },
    configureSession({ child }, terms) {
      if (!optionsOf<{ coordinator?: boolean }>(child).coordinator) return;
      terms.readOnly = true;
      terms.instructions.push(BRIEFING);
    },
  }),
});

export function requireDelegation({ request, parent, spec }: Draft): void {
  if (request.delegate !== false && (parent ? parent.ancestors.length + 1 : 0) < spec.limits.depth) return;
  const rule = "A coordinator or a team's lead must be able to delegate";
  throw new BroodError("usage", `${rule}, which --no-delegate or limits.depth rules out.`);
}
