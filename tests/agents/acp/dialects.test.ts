import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { KNOWN_AGENTS } from "../../../src/config/known-agents.js";

const folder = new URL("../../../src/agents/acp/dialects/", import.meta.url);

test.each(KNOWN_AGENTS)("the known agent $name has a dialect that loads", async ({ name }) => {
  const file = await import(new URL(`${name}.ts`, folder).href);
  expect(file.default).toBeTypeOf("function");
});

test("the folder of dialects holds nothing but the known agents' files", () => {
  expect(readdirSync(folder).sort()).toEqual(KNOWN_AGENTS.map(({ name }) => `${name}.ts`).sort());
});
