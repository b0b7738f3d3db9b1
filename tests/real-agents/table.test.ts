import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { testedRelease } from "../../src/config/agents.js";
import { KNOWN_AGENTS } from "../../src/config/known-agents.js";
import { type Case, OUTCOMES, outcomeOf } from "./outcomes.js";
import manifest from "./package.json" with { type: "json" };

const names = KNOWN_AGENTS.map(({ name }) => name);

test.each(names)("%s has its own tests, which run the release that is pinned", (name) => {
  const { name: pinned = "", version } = testedRelease(name) ?? {};
  expect(manifest.devDependencies).toMatchObject({ [pinned]: version });
  expect(existsSync(new URL(`${name}.test.ts`, import.meta.url))).toBe(true);
});

test("the docs' table says what the matrix holds each agent to", async () => {
  const cases = Object.keys(OUTCOMES) as Case[];
  const rows = [
    ["case", ...names.map((name) => `\`${name}\` ${testedRelease(name)?.version}`)],
    ...cases.map((each) => [each, ...names.map((name) => `\`${outcomeOf(name, each)}\``)]),
  ];
  const page = [
    "# The agents that are tested",
    "`npm run test:agents` puts these releases through the same cases, against a stand-in provider on loopback, and checks\n" +
      "this page. The stand-in's errors are written for the tests, not recorded from the providers.",
    "A cell is the state of the run or, if it failed, the [kind](agents.md#failures) of its failure.",
    table(rows),
    "[Qwen Code](agents.md#qwen-code) gives no sign while it waits to try again, so the tests give it a short stall limit.",
  ];
  await expect(`${page.join("\n\n")}\n`).toMatchFileSnapshot("../../docs/reference/tested-agents.md");
});

/** Aligned, as the formatter leaves it. */
function table([head, ...body]) {
  const widths = head.map((_, column) => Math.max(...[head, ...body].map((cells) => cells[column].length)));
  return [head, widths.map((width) => "-".repeat(width)), ...body]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`)
    .join("\n");
}
