import { existsSync } from "node:fs";
import type { Memory } from "../../agents/acp/session.js";
import { knownAgent } from "../../config/known-agents.js";
import { shellWord } from "../../failures/printable.js";
import { isLive } from "../../lifecycle/index.js";
import { defineFeature } from "../feature.js";

/** A session's id is the agent's text, and must pass for neither shell syntax nor a flag. */
const PLAIN_ID = /^\w[\w-]*$/;

/** Gives the command that opens an ended child's conversation in the vendor's own program. */
export const resumeCommand = defineFeature({
  hooks: (core) => ({
    describe({ state, memory, spec: { cwd } }) {
      // A remote child's memory has neither.
      const { vendor, session = "" } = (memory ?? {}) as Partial<Memory>;
      const resume = knownAgent(vendor)?.resume;
      if (!resume || isLive(state) || !PLAIN_ID.test(session)) return undefined;
      if (resume.needs === "checkout" && core.originalDirectory(cwd) !== cwd) return undefined;
      const folder = resume.needs || existsSync(cwd) ? cwd : core.originalDirectory(cwd);
      if (!existsSync(folder)) return undefined;
      return { resume: `cd ${shellWord(folder)} && ${vendor} ${resume.args} ${session}` };
    },
  }),
});
