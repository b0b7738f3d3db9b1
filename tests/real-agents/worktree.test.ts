import { dirname } from "node:path";
import { expect, test } from "vitest";
import { repository } from "../support/repository.js";
import { setUp } from "./harness.js";
import { claude } from "./offline/claude.js";
import { codex } from "./offline/codex.js";
import { copilot } from "./offline/copilot.js";
import { gemini } from "./offline/gemini.js";
import { opencode } from "./offline/opencode.js";
import { qwen } from "./offline/qwen.js";

const RULE = "Never touch the heron.";

test.each([
  ["gemini", gemini, "GEMINI.md"],
  ["claude", claude, "CLAUDE.md"],
  ["codex", codex, "AGENTS.md"],
  ["copilot", copilot, "AGENTS.md"],
  ["opencode", opencode, "AGENTS.md"],
])("%s has the project's instructions and our tools in a worktree", async (_, offline, file) => {
  const { run, project, requests } = await setUp(offline, () => "Done.");
  repository({ [file]: RULE }, project);

  expect(await run("Work", "--worktree")).toMatchObject({ code: 0 });
  expect(JSON.stringify(requests[0]?.messages)).toContain(RULE);
  expect(requests[0]?.tools.join()).toContain("spawn_agent");
});

test("gemini gains no trust in a worktree that lies in a folder which it trusts", async () => {
  const { run, project, write, env, requests } = await setUp(gemini, () => "Done.");
  repository({ "GEMINI.md": RULE }, project);
  write("../.gemini/trustedFolders.json", JSON.stringify({ [env.BROOD_HOME]: "TRUST_FOLDER" }));

  expect(await run("Work", "--worktree")).toMatchObject({ code: 0 });
  expect(JSON.stringify(requests)).not.toContain(RULE);
});

test.each([
  ["TRUST_FOLDER", "DO_NOT_TRUST", true],
  ["DO_NOT_TRUST", "TRUST_FOLDER", false],
])("qwen treats a worktree as its project, which is %s in a HOME that is %s", async (ofProject, ofHome, trusted) => {
  const { run, project, write, read, requests } = await setUp(qwen, () => "Done.");
  repository({ "QWEN.md": RULE }, project);
  const settings = JSON.parse(read("../.qwen/settings.json"));
  settings.security.folderTrust = { enabled: true };
  write("../.qwen/settings.json", JSON.stringify(settings));
  write("../.qwen/trustedFolders.json", JSON.stringify({ [project]: ofProject, [dirname(project)]: ofHome }));

  expect(await run("Work", "--worktree")).toMatchObject({ code: 0 });
  expect(JSON.stringify(requests).includes(RULE)).toBe(trusted);
});
