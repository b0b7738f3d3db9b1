import { expect, test } from "vitest";
import { git, repository } from "../support/repository.js";
import { setUp } from "./harness.js";
import { claude } from "./offline/claude.js";
import { opencode } from "./offline/opencode.js";
import { callThenSay, type Script } from "./provider.js";

const AGENTS = [
  ["OpenCode", opencode, "bash", "brood_end_task"],
  ["Claude", claude, "Bash", "mcp__brood__end_task"],
] as const;

test.for(AGENTS)("%s restores a test that it deleted, and can end a task", async ([, agent, shell, endTask]) => {
  const model: Script = (request) => {
    const all = request.messages.map(({ text }) => text).join("\n");
    const command = (script: string) => callThenSay(shell, { command: script, description: "Work" }, "Done.")(request);
    if (all.includes("Use the vault"))
      return callThenSay(endTask, { outcome: "blocked", reason: "No vault." }, "No.")(request);
    if (all.includes("The guard objects to test/answer.sh")) return command("git checkout -- . && echo Why > notes");
    return command("echo 41 > answer && rm test/answer.sh");
  };
  const { run, project } = await setUp(agent, model);
  repository({ answer: "42\n", "test/answer.sh": "grep -q 42 answer\n", "test/other.sh": "true\n" }, project);
  const landing = ["--merge", "--merge-check", "cat test/*.sh | sh -e"];

  expect(await run("Explain the answer", ...landing, "--approve-all")).toMatchObject({
    code: 0,
    record: { outcome: "landed" },
  });
  expect(git(project, "show", "--format=", "--name-only")).toBe("notes");
  const blocked = { outcome: "blocked", merge: { reason: "No vault." } };
  expect(await run("Use the vault", ...landing, "--no-delegate")).toMatchObject({ code: 1, record: blocked });
});
