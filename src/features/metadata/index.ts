import { z } from "zod";
import type { ChildRow } from "../../lifecycle/index.js";
import { amendReport } from "../children.js";
import { defineFeature, option, optionsOf } from "../feature.js";

/** Keeps a program's own JSON with a child, and gives it back on the Child and on each Report. */
export const metadata = defineFeature({
  options: {
    metadata: option(z.unknown().refine(isSmallJson, "expected plain JSON of 64 KB at most"), { keep: "own" }),
  },
  hooks: ({ life }) => ({
    describe: metadataOf,
    runEnded: ({ row, child }) => amendReport(life, row, metadataOf(life.child(child.id))),
  }),
});

function metadataOf(child: ChildRow): { metadata: unknown } | undefined {
  const { metadata } = optionsOf<{ metadata?: unknown }>(child);
  return metadata === undefined ? undefined : { metadata };
}

function isSmallJson(value: unknown): boolean {
  try {
    return JSON.stringify(value).length <= 64 * 1024;
  } catch {
    return false;
  }
}
