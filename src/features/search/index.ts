import { z } from "zod";
import { duration, name } from "../../config/values.js";
import { isoTime } from "../../lifecycle/index.js";
import { type Call, type Core, defineFeature, method, perSupervisor } from "../feature.js";
import { Indexer, SEARCH_TABLES } from "./indexer.js";
import { type Passage, passagesOf } from "./passages.js";
import { phrasesOf, snippetOf } from "./words.js";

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
        /** Only the job of that project is meant. */
        project: z.string().optional(),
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

/** A prompt, a message or a tool call's title that has all the words of a search. */
export interface Hit {
  child: string;
  name?: string;
  run: number;
  at: string;
  kind: "prompt" | "text" | "tool";
  snippet: string;
}

type Search = { text: string; job?: string; project?: string; since?: number; limit: number };

type Found = Omit<Passage, "text"> & { child: string; run: number; at: number };

/** The newest first. A child finds only its own tree. */
function findHits(call: Call & Core, { text, job, project, since, limit }: Search): Hit[] {
  const { life, database } = call;
  const { child: self } = call.actor();
  const ofJob = job === undefined ? undefined : call.treesOfJob(job, project);
  const phrases = phrasesOf(text);
  if (phrases.length === 0) return [];

  const conditions = Object.entries({
    "search MATCH ?": phrases.map((parts) => `"${parts.join(" ")}"`).join(" "),
    "child IN (SELECT id FROM children WHERE root = ?)": self && life.child(self).root,
    "child IN (SELECT value FROM json_each(?))": ofJob && JSON.stringify(ofJob.map(({ id }) => id)),
  }).filter((condition): condition is [string, string] => condition[1] !== undefined);
  const rows = database.all<Found>(
    `SELECT search.rowid AS id, child, position, run, at, kind
     FROM search CROSS JOIN messages ON messages.rowid = search.rowid
     WHERE ${conditions.map(([sql]) => sql).join(" AND ")} ORDER BY search.rowid DESC LIMIT ?`,
    ...conditions.map(([, value]) => value),
    limit,
  );
  // As a condition above, this would read every older match whenever there are too few new ones.
  const recent = rows.filter(({ at }) => since === undefined || at >= life.clock.now() - since);
  return recent.map((row) => {
    const { child, run, at, kind } = row;
    const name = life.store.child(child)?.name;
    return { child, ...(name && { name }), run, at: isoTime(at), kind, snippet: snippetOf(textAt(call, row), phrases) };
  });
}

function textAt({ database }: Core, { id, child, position }: Found): string {
  for (const passage of passagesOf(database, child, position)) if (passage.id === id) return passage.text;
  return "";
}
