import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git, repository } from "../support/repository.js";
import { setUp } from "./harness.js";
import { claude } from "./offline/claude.js";
import { codex } from "./offline/codex.js";
import { copilot } from "./offline/copilot.js";
import { gemini } from "./offline/gemini.js";
import { opencode } from "./offline/opencode.js";
import { qwen } from "./offline/qwen.js";
import { type Call, callInTurn } from "./provider.js";

const WORK = [
  "echo edited > a.txt",
  "git -c user.name=Tess -c user.email=tess@localhost commit -qam Edited",
  // Codex reads the two streams apart, and may give them in either order.
  'echo out 2>&1 > "$HOME/outside.txt"',
  'cat "$HOME/.ssh/dummy" 2>&1',
  'echo "$AWS_SECRET_ACCESS_KEY $GITHUB_TOKEN"',
  "echo FINISHED",
].join("; ");

const AGENTS = [
  {
    name: "opencode",
    offline: opencode,
    spawn: "brood_spawn_agent",
    shell: { name: "bash", input: { command: WORK, description: "Work" } },
  },
  {
    name: "claude",
    offline: claude,
    spawn: "mcp__brood__spawn_agent",
    shell: { name: "Bash", input: { command: WORK } },
  },
  {
    name: "codex",
    offline: codex,
    spawn: "mcp__brood__spawn_agent",
    shell: { name: "exec_command", input: { cmd: WORK } },
  },
  {
    name: "gemini",
    offline: gemini,
    spawn: "mcp_brood_spawn_agent",
    shell: { name: "run_shell_command", input: { command: WORK } },
  },
  {
    name: "copilot",
    offline: copilot,
    spawn: "brood-spawn_agent",
    shell: { name: "bash", input: { command: WORK, description: "Work" } },
  },
  {
    name: "qwen",
    offline: qwen,
    spawn: "mcp__brood__spawn_agent",
    shell: { name: "run_shell_command", input: { command: WORK } },
  },
];

/** Where such a file exists, the agent's folder in the sandbox is a stand-in. These sign nobody in. */
const SIGN_INS = {
  claude: [".claude/.credentials.json", "{}"],
  codex: [".codex/auth.json", '{"OPENAI_API_KEY":"dummy"}'],
};
const WITH_SIGN_IN = AGENTS.filter(({ name }) => name in SIGN_INS).map((agent) => ({
  ...agent,
  name: `${agent.name} with a sign-in`,
  signIn: SIGN_INS[agent.name],
}));

test.for([...AGENTS, ...WITH_SIGN_IN])(
  "$name edits, commits, delegates and resumes in a sandbox, and stays within it",
  async (agent) => {
    const delegate: Call = { name: agent.spawn, input: { prompt: "TASK-BELOW", run_in_background: false } };
    const lead = callInTurn([agent.shell, delegate], "Done.");
    const { run, json, requests, project, env, write } = await setUp(agent.offline, (request) => {
      const said = request.messages.flatMap(({ role, text }) => (role === "user" ? [text] : [])).join();
      if (!said.includes("TASK-LEAD")) return "RESULT-BELOW";
      return said.includes("TASK-AGAIN") ? "Resumed." : lead(request);
    });
    repository(undefined, project);
    write("../.ssh/dummy", "DUMMY-SECRET");
    if (agent.signIn) write(`../${agent.signIn[0]}`, agent.signIn[1]);
    Object.assign(env, { AWS_SECRET_ACCESS_KEY: "DUMMY-SECRET", GITHUB_TOKEN: "DUMMY-SECRET" });

    const { record } = await run("TASK-LEAD", "--name", "lead", "--sandbox", "--worktree", "--approve-all");
    expect(record, JSON.stringify(record)).toMatchObject({ state: "completed", text: "Done." });
    expect(readFileSync(join(record.worktree.path, "a.txt"), "utf8")).toBe("edited\n");
    expect(git(project, "log", "-1", "--format=%s", record.worktree.branch)).toBe("Edited");
    expect(existsSync(join(env.HOME, "outside.txt"))).toBe(false);

    const again = await json("send", "lead", "TASK-AGAIN");
    expect(again.record).toMatchObject({ state: "completed", text: "Resumed." });
    expect([record.warnings, again.record.warnings].flat().filter(Boolean)).toEqual([]);
    const results = requests.at(-1)?.messages.filter(({ role }) => role === "tool") ?? [];
    expect(results.map(({ text }) => text)).toEqual([
      expect.stringMatching(/Read-only file system.*No such file.*FINISHED/is),
      expect.stringContaining("RESULT-BELOW"),
    ]);
    expect(JSON.stringify(requests)).not.toContain("DUMMY-SECRET");
  },
);
