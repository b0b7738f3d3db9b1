import { z } from "zod";
import { duration, name } from "../../config/values.js";
import { defineFeature, method, perSupervisor } from "../feature.js";
import { findHits } from "./hits.js";
import { Indexer, SEARCH_TABLES } from "./indexer.js";

export type { Hit } from "./hits.js";

const words = z
  .string()
  .trim()
  .min(1, "expected some words to look for")
  .max(1000, "expected 1,000 characters at most");

const indexerOf = perSupervisor((core) => new Indexer(core));

/** Finds words in prompts, in agents' messages and in the titles of tool calls. */
export const search = defineFeature({
  migrations: { 2: SEARCH_TABLES },
  hooks(core) {
    const indexer = indexerOf(core);
    indexer.catchUpSoon();
    return { runStarted: (run) => indexer.follow(run), runEnded: () => indexer.catchUpSoon() };
  },
  methods: {
    search: method({
      input: z.strictObject({
        text: words,
        job: name.optional(),
        since: duration.optional(),
        limit: z.int().min(1).max(1000).default(20),
      }),
      access: "tree",
      route: "read",
      async handle(call, request) {
        await indexerOf(call).catchUp();
        return findHits(call, request);
      },
    }),
  },
});
