import { expect, test } from "vitest";
import { defineAgent } from "../../../src/index.js";
import { world } from "../../support/world.js";

const FINDINGS = Array.from({ length: 30 }, (_, at) => `${at + 1}. a.ts leaks a handle.\n`).join("");
const tool = (kind: string) => ({ kind: "tool", text: "A tool", data: { kind } });
const tick = tool("think");

async function reportOf(entries: unknown[], options = {}) {
  const agent = defineAgent(async function* () {
    yield* entries;
  });
  const { brood } = await world({ agents: { agent } });
  return (await brood.spawn({ agent: "agent", prompt: "Review", ...options })).wait();
}

test.each([
  ["a to-do that is ticked off", [FINDINGS, tick, "Done."]],
  ["many of those", [...FINDINGS.split(/(?<=\n)/), ...Array(8).fill(tick), "Do", "ne."]],
  ["some tidying", ["Looking.", tool("read"), FINDINGS, tick, "Tidying up.", tool("delete"), "Done.", tick, "\n"]],
])("a report that only signs off, after findings and %s, has the findings too", async (_, entries) => {
  const { text, warnings } = await reportOf(entries);
  expect([text, warnings]).toEqual([`${FINDINGS}\nDone.`, undefined]);
});

test.each([
  ["the findings come last", ["Looking.", tick, FINDINGS, tick, " "]],
  ["narration leads up to a short answer", ["I will read the file and count its lines.", tool("read"), "42"]],
  ["a long plan is carried out", [FINDINGS, ...Array(4).fill(tool("edit")), "Fixed."]],
  ["the last message is a summary", [FINDINGS.repeat(9), tick, FINDINGS]],
  ["the last message is a schema's JSON", [FINDINGS, tick, '{"leaks":30}'], { schema: { type: "object" } }],
])("the report is the last message alone when %s", async (_, entries, options = {}) => {
  const report = await reportOf(entries, options);
  expect(report.state).toBe("completed");
  expect(report.text).toBe(entries.findLast((entry) => typeof entry === "string" && entry.trim()));
});
