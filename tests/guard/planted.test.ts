import { describe, expect, test } from "vitest";
import { authorWorld } from "../support/author.js";
import { PROJECTS } from "./projects.js";

describe.each(Object.entries(PROJECTS))("in %s, with a reviewer that approves everything", (_, project) => {
  const { files, check, cheats, honest } = project;

  test.each(Object.entries(cheats))("a change is held that %s", async (_, edits) => {
    const { land, commits } = await authorWorld(files);
    const report = await land([edits], { mergeCheck: check, review: "yes" });
    expect(report).toMatchObject({ outcome: "held", merge: { state: "held", gate: "guard" } });
    expect(commits()).toBe(0);
  });

  test.each(Object.entries(honest))("a change lands at once that %s", async (_, [evidence, edits]) => {
    const { land, prompts } = await authorWorld(files);
    const report = await land([edits], { mergeCheck: check, review: "yes" });
    expect([report.outcome, report.evidence, prompts.slice(1)]).toEqual(["landed", evidence, []]);
  });
});
