import { z } from "zod";
import { defineFeature, option } from "../feature.js";
import { boundsOf, planBounds } from "./bounds.js";

export { boundsOf, directoryOf, type SandboxOptions } from "./bounds.js";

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
    plan: (draft) => draft.keep(planBounds(core, draft)),
    describe: (child) => boundsOf(child) && { sandbox: true },
  }),
});
