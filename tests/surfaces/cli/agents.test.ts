import { mkdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Cli, jsonLines } from "../../support/cli.js";

test("agents lists everything that can be run, says what is not honoured, and names a broken file", async () => {
  const cli = new Cli().agents({ mine: [{ say: "Fine" }] });
  cli.env.PATH = cli.path("bin");
  const file = cli.path(".claude/agents/critic.md");
  mkdirSync(cli.path(".claude/agents"), { recursive: true });
  writeFileSync(file, '---\ndescription: "Finds \\e[2Jfaults"\ntools: Read\ncolor: red\n---\nBe hard.');
  writeFileSync(cli.path(".claude/agents/open.md"), "---\n");
  const stderr = `warning: ${cli.path(".claude/agents/open.md")}: its front matter has no closing --- line\n`;

  const shown = await cli.run("agents");
  expect(shown).toMatchObject({ code: 0, stderr });
  expect(shown.stdout).toMatch(/^opencode +built-in +via npx$/m);
  expect(shown.stdout).toMatch(/^critic +definition +mine +read-only +Finds faults$/m);
  expect(shown.stdout).toContain(`Not honoured in critic (${file}):\n  color\n`);

  const json = await cli.run("agents", "--json");
  expect(json).toMatchObject({ code: 0, stderr });
  expect(jsonLines(json.stdout).slice(3)).toMatchObject([
    { name: "gemini", source: "built-in", installed: false },
    { name: "mine", source: "settings", installed: true },
    { name: "critic", source: "definition", file, runsOn: "mine", readOnly: true, unhonoured: ["color"] },
  ]);
});
