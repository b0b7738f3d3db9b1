import { z } from "zod";
import { worktreeAround } from "../../worktrees/index.js";
import { isGivenSlashCommand } from "../children.js";
import { defineFeature, option } from "../feature.js";
import { boundsIn, boundsOf, directoryOf, planBounds, requireFittingAgent, strictest } from "./bounds.js";
import { briefing } from "./briefing.js";
import { confine } from "./confine.js";
import { confineOwnGit } from "./own-git.js";
import { planRepository } from "./repository.js";
import { socketFor } from "./socket.js";

export { boundsOf } from "./bounds.js";
export { sandboxGuard } from "./guard.js";

/** Confines a child's processes, and those of its descendants, to its own directory. */
export const sandbox = defineFeature({
  options: {
    sandbox: option(z.boolean(), {
      flag: "--sandbox",
      help: "let it write only its own directory, and hide your secrets from it",
      negation: "run it unconfined, whatever the settings say",
    }),
  },
  hooks: (core) => ({
    plan(draft) {
      draft.keep(planBounds(core, draft));
      planRepository(core.life, draft);
    },
    runStarted: confineOwnGit(core),
    configureSession({ child }, terms) {
      requireFittingAgent(child);
      const bounds = boundsOf(child);
      if (!bounds || isGivenSlashCommand(child)) return;
      const directory = directoryOf(child);
      terms.instructions.push(briefing(directory, bounds, worktreeAround(core.life, directory)?.branch));
    },
    confine(children, warn, scratch) {
      const child = children.find(boundsOf);
      if (!child) return undefined;
      const directory = scratch?.path ?? directoryOf(child);
      return confine({
        ...strictest(children.flatMap((each) => boundsIn(core.life, each, directory) ?? [])),
        directory,
        repository: (scratch ?? worktreeAround(core.life, directory))?.repository,
        home: core.home,
        warn,
        socket: (scope) => socketFor(core, child.id, scope),
      });
    },
    describe: (child) => boundsOf(child) && { sandbox: true },
  }),
});
