import { z } from "zod";
import type { ChildRow } from "../../lifecycle/index.js";
import { defineFeature, option, optionsOf } from "../feature.js";

/** Keeps a program's own JSON with a child, and gives it back on the Child and on each Report. */
export const metadata = defineFeature({
  options: {
    metadata: option(
      z.unknown().refine((value) => isSmallJson(value), "expected plain JSON of 64 KB at most"),
      { keep: "own" },
    ),
  },
  hooks: ({ life }) => ({
    describe: metadataOf,
    runEnded(run) {
      const kept = metadataOf(life.child(run.child.id));
      if (kept) run.save({ extras: { ...run.row.extras, ...kept } });
    },
  }),
});

function metadataOf(child: ChildRow): { metadata: unknown } | undefined {
  const { metadata } = optionsOf<{ metadata?: unknown }>(child);
  return metadata === undefined ? undefined : { metadata: structuredClone(metadata) };
}

function isSmallJson(value: unknown): boolean {
  try {
    return JSON.stringify(value).length <= 64 * 1024;
  } catch {
    return false;
  }
}
