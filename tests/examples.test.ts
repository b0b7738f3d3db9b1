import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { Cli } from "./support/cli.js";

/** The webhook needs a server, and is run with the tests of events. */
const examples = readdirSync("examples").filter((name) => name.endsWith(".mjs") && name !== "webhook.mjs");

const printed: Record<string, string> = {
  "subagent.mjs": "The counter says: 6 words\n",
  "background.mjs": "Woken with: QUIETLY\n",
  "fork.mjs": "I was told: the plan, then try it one way\nI was told: the plan, then try it another\n",
  "coordinator.mjs": "coordinator: I may not edit.\nworker: I edited it.\n",
  "team.mjs": "Write the parser: completed\nWrite the printer: completed\nTest both: completed\n",
  "best-of-three.mjs": "warm won: Welcome back\n",
  "ai-sdk.mjs": 'lead: The counter is at work.\nlead: It reports: "to be or not to be" has 6 words.\n',
};

test.for(examples)("the example %s runs against the built package", async (name) => {
  const result = await new Cli().startProgram([process.execPath, resolve("examples", name)]).done;
  expect(result).toEqual({ code: 0, stderr: "", stdout: printed[name] ?? expect.stringMatching(/\S/) });
});
