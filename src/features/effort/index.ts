import { z } from "zod";
import { defineFeature, option, optionsOf, runnerOf } from "../feature.js";

const level = z.string().regex(/^[\w.-]{1,40}$/, "expected one word, such as low or high");

/** Asks an agent to reason more, or less, than it would. Each agent has levels of its own. */
export const effort = defineFeature({
  options: {
    effort: option(level, { flag: "--effort <level>", help: "how hard it reasons, such as low or high", keep: "own" }),
  },
  hooks: () => ({
    configureSession({ child, warn }, terms) {
      terms.effort = optionsOf<{ effort?: string }>(child).effort;
      if (terms.effort && runnerOf(child) === null)
        warn(`The effort ${terms.effort} is left out: a function has none.`);
    },
  }),
});
