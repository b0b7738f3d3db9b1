import { z } from "zod";
import { defineFeature, id, method } from "../feature.js";
import { requireWorktree } from "../worktrees/index.js";
import { mergeWork } from "./merge.js";

export type { Merge } from "./merge.js";

const access = { only: "descendants", act: "merge" } as const;

/** Brings the work in a child's worktree into the checkout that it was made from. */
export const merge = defineFeature({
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
      handle: ({ life, find, env = process.env }, request) =>
        mergeWork(life, requireWorktree(life, find(request.id)), env),
    }),
  },
});
