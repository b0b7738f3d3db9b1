import { z } from "zod";
import { Git } from "../../agents/process/git.js";
import { defineFeature, id, method, optionsOf } from "../feature.js";
import { findWorktree, requireWorktree, type WorktreeOptions } from "../worktrees/index.js";
import { LANDINGS, type MergeOptions, settleLandings } from "./landing.js";
import { mergeWork } from "./merge.js";

export type { Merge } from "../../lifecycle/index.js";

const access = { only: "descendants", act: "merge" } as const;

/** Brings the work in a child's worktree into the checkout that it was made from. */
export const merge = defineFeature({
  migrations: { 2: LANDINGS },
  async hooks(core) {
    const checkouts = core.database.all<{ top: string }>("SELECT DISTINCT top FROM landings");
    // What cannot be settled now stays stored. The next merge there tries again, and says what is wrong.
    await Promise.allSettled(checkouts.map(({ top }) => settleLandings(core, top, process.env)));
    return {
      plan({ spec, cwd, env, keep }) {
        if (!optionsOf<WorktreeOptions>({ spec }).worktree) return;
        const { stdout } = Git.in(cwd, env).glance(["branch", "--show-current"]);
        keep<MergeOptions>({ beganOn: stdout.trim() || undefined });
      },
    };
  },
  methods: {
    /** Their ids, each once. Rejects unless all have a worktree of their own that the caller may merge. */
    mergeable: method({
      input: z.strictObject({ ids: z.array(id) }),
      access,
      handle: ({ life, find }, { ids }) => [...new Set(ids.map((each) => requireWorktree(life, find(each)).owner))],
    }),
    merge: method({
      input: z.strictObject({ id }),
      access,
      handle: async (call, request) => mergeWork(call, await findWorktree(call, request.id), call.env ?? process.env),
    }),
  },
});
