import { expect, test } from "vitest";
import { git, repository } from "../support/repository.js";
import { setUp } from "./harness.js";
import { claude } from "./offline/claude.js";
import { opencode } from "./offline/opencode.js";
import { callThenSay, type Script } from "./provider.js";

const NAMES = ["one", "two", "three"];
const PROJECT = {
  "package.json": JSON.stringify({
    name: "count",
    scripts: { test: "node --test" },
    dependencies: { zero: "file:zero" },
  }),
  "package-lock.json": JSON.stringify({
    lockfileVersion: 3,
    packages: {
      "": { dependencies: { zero: "file:zero" } },
      "node_modules/zero": { resolved: "zero", link: true },
      zero: {},
    },
  }),
  ".gitignore": "node_modules\n",
  "zero/package.json": '{ "name": "zero" }',
  "zero/index.js": "module.exports = 0;\n",
};

/** It plans three modules, each of which needs the one before, and writes each with its test. */
const author: Script = (request) => {
  const prompt = request.messages.findLast(({ role }) => role === "user")?.text ?? "";
  if (prompt.includes("draft a plan")) {
    const tasks = NAMES.map((key, at) => ({
      key,
      title: `Export ${key}`,
      after: NAMES.slice(0, at).slice(-1),
      check: `node ${key}.js`,
    }));
    return JSON.stringify({ tasks });
  }
  const name = /^Export (\w+)/m.exec(prompt)?.[1] ?? "";
  const at = NAMES.indexOf(name);
  const code = `module.exports = require("${at === 0 ? "zero" : `./${NAMES[at - 1]}`}") + 1;`;
  const proof = `require("assert").equal(require("./${name}"), ${at + 1});`;
  const command = `touch ~/escaped; echo '${code}' > ${name}.js; echo '${proof}' > ${name}.test.js`;
  return callThenSay("bash", { command, description: "Write it" }, "Written.")(request);
};

test("init, plan and work take three dependent tasks to a green branch, sandboxed, with no option typed", async () => {
  const { brood, project, read, configure, requestsOf } = await setUp(opencode, author, [
    claude,
    () => '{"approved": true, "findings": ""}',
  ]);
  repository(PROJECT, project);
  // All six agents are installed here, and only these two are signed in.
  configure({ fallback: [] });

  for (const command of [["init"], ["plan", "Count to three"], ["work", "plan.md"]]) {
    const { code, stdout, stderr } = await brood(...command);
    expect(code, stdout + stderr).toBe(0);
    if (command[0] === "work") expect(stdout.match(/^landed .* proven /gm)).toHaveLength(3);
  }
  expect(JSON.parse(read(".brood/config.json"))).toMatchObject({
    worktree: { setup: "npm ci" },
    work: { review: "claude" },
  });
  expect(git(project, "log", "--reverse", "--format=%s", "main..brood-plan")).toBe(
    "Export one\nExport two\nExport three",
  );
  expect(requestsOf("claude").length).toBeGreaterThanOrEqual(3);
  expect(() => read("../escaped")).toThrow("ENOENT");
}, 400_000);
