import { execFile } from "node:child_process";
import { appendFileSync, chmodSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { scriptedAgent } from "../../src/testing/index.js";
import { setUp } from "./harness.js";
import { claude } from "./offline/claude.js";
import { codex } from "./offline/codex.js";
import type { OfflineFactory } from "./offline/offline.js";
import { callInTurn } from "./provider.js";

const CLAUDE = `tests/real-agents/node_modules/@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}/claude`;

/** The code blocks of one language under a heading of the page, as printed. */
function recipe(heading: string, language: string): string {
  const sections = readFileSync("docs/guides/outside-agents.md", "utf8").split(/^## /m);
  const section = sections.find((each) => each.startsWith(`${heading}\n`)) ?? "";
  const blocks = [...section.matchAll(/^```(\w+)\n(.*?)^```/gms)];
  return blocks.flatMap(([, name, code]) => (name === language ? code : [])).join("");
}

/** A user with `brood` and `claude` on the PATH, whose model delegates once and repeats what it heard. */
async function outsideUser(offline: OfflineFactory, input: object) {
  const spawn = {
    name: "mcp__brood__spawn_agent",
    input: { prompt: "Review it", subagent_type: "reviewer", ...input },
  };
  const user = await setUp(offline, (request) => {
    const heard = request.messages.flatMap(
      ({ role, text }) => (role !== "assistant" && text.match(/FOUND-\w+/g)) || [],
    );
    return callInTurn([spawn], `Heard [${heard}].`)(request);
  });
  user.configure({ agents: { reviewer: scriptedAgent({ turns: [{ steps: [{ say: "FOUND-typo" }] }] }) } });
  const bin = join(user.env.HOME, "bin");
  user.write("../bin/brood", `#!/bin/sh\nexec '${process.execPath}' '${resolve("dist/brood.cjs")}' "$@"\n`);
  chmodSync(join(bin, "brood"), 0o700);
  symlinkSync(resolve(CLAUDE), join(bin, "claude"));

  const options = { cwd: user.project, env: { ...user.env, PATH: bin + delimiter + user.env.PATH } };
  const shell = async (script: string): Promise<string> =>
    (await promisify(execFile)("sh", ["-ec", `exec </dev/null\ngit init -q\n${script}`], options)).stdout;
  return { ...user, shell };
}

test("the recipe for Claude Code lets `claude -p` delegate, and its hook brings a background child's report", async () => {
  const { write, shell, brood } = await outsideUser(claude, { run_in_background: true });
  write("../.claude/settings.json", recipe("Claude Code", "json"));
  expect(await shell(recipe("Claude Code", "sh"))).toContain("Heard [FOUND-typo].");
  expect((await brood("inbox", "--json")).stdout).toBe("");
});

test("the recipe for Codex lets `codex exec` delegate", async () => {
  const { env, shell, brood } = await outsideUser(codex, {});
  appendFileSync(join(env.HOME, ".codex/config.toml"), `\n${recipe("Codex", "toml")}`);
  expect(await shell(recipe("Codex", "sh"))).toContain("Heard [FOUND-typo].");
  expect((await brood("inbox", "--json")).stdout).toBe("");
});
