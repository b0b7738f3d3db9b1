import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { shellWord } from "../../src/failures/printable.js";
import { repository } from "../support/repository.js";
import { setUp } from "./harness.js";
import { claude } from "./offline/claude.js";
import { codex } from "./offline/codex.js";
import { opencode } from "./offline/opencode.js";

const SDK = `node_modules/@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}`;
const CLAUDE = shellWord(fileURLToPath(new URL(`${SDK}/claude`, import.meta.url)));

// A worktree with no changes goes when its run ends, as that of a landed task does.
test.each([
  { name: "claude", offline: claude, unattended: `${CLAUDE} --print`, flags: ["--worktree"] },
  { name: "codex", offline: codex, unattended: "codex exec", flags: ["--worktree"] },
  { name: "opencode", offline: opencode, unattended: "opencode run", flags: [] },
])("$name takes up a child's conversation by its own command", async ({ name, offline, unattended, flags }) => {
  const { run, json, project, env, requests } = await setUp(offline, () => "It is grey.");
  repository(undefined, project);
  const { child } = (await run("Describe the heron", ...flags)).record;
  const { resume } = (await json("show", child)).record;
  expect(resume).toContain(`cd ${shellWord(project)} && ${name} `);

  const command = `${resume.replace(`&& ${name}`, `&& ${unattended}`)} Again </dev/null`;
  await promisify(execFile)("sh", ["-c", command], { cwd: env.HOME, env });
  expect(JSON.stringify(requests.at(-1)?.messages)).toMatch(/Describe the heron.*It is grey.*Again/);
});
