import { join } from "node:path";
import { expect, test } from "vitest";
import { findAgent } from "../../src/config/agents.js";
import { HOME_FILE, scratch, usageError } from "./scratch.js";

function find(name: string | undefined, installed: string[] = [], settings: unknown = {}) {
  const { load, write, root, cwd } = scratch({ [HOME_FILE]: settings, "bin/opencode/folder": "", "bin/gemini": "" });
  for (const program of installed) write(`programs/${program}`, "", 0o755);
  return findAgent(load(), name, { cwd, env: { PATH: `${join(root, "bin")}:../../programs` } });
}

test("an installed built-in runs as it is, and a missing one through npx", () => {
  expect(find("opencode", ["opencode"])).toStrictEqual({
    name: "opencode",
    command: ["opencode", "acp"],
    dialect: "opencode",
    env: {},
  });
  expect(find("gemini")).toMatchObject({
    command: ["npx", "--yes", "@google/gemini-cli@0.72.0", "--acp"],
    fetched: "@google/gemini-cli@0.72.0",
  });
});

test("settings change only what they give of a built-in", () => {
  const agents = { codex: { model: "m", env: { A: "1" } }, gemini: { command: ["mine"] } };
  expect(find("codex", ["codex-acp"], { agents })).toEqual({
    name: "codex",
    command: ["codex-acp"],
    dialect: "codex",
    env: { A: "1" },
    model: "m",
  });
  expect(find("gemini", [], { agents })).toEqual({ name: "gemini", command: ["mine"], dialect: "gemini", env: {} });
});

test.each([
  [{ command: ["node", "a.mjs"] }, ["node", "a.mjs"], "generic"],
  [{ command: ["/opt/opencode", "acp"] }, ["/opt/opencode", "acp"], "opencode"],
  [{ command: ["opencode", "acp"], dialect: "generic" }, ["opencode", "acp"], "generic"],
  [{ dialect: "opencode" }, ["opencode", "acp"], "opencode"],
])("the agent %j runs %j in the dialect %s", (mine, command, dialect) => {
  expect(find("mine", ["opencode"], { agents: { mine } })).toMatchObject({ command, dialect });
});

test("the default is the one that is set, else installed, else configured, else OpenCode", () => {
  const agents = { mine: { command: ["mine"] } };
  expect(find(undefined, ["gemini"], { agents, defaultAgent: "mine" }).name).toBe("mine");
  expect(find(undefined, ["gemini", "codex-acp"], { agents }).name).toBe("codex");
  expect(find(undefined, ["claude"], { agents })).toMatchObject({ name: "claude", fetched: expect.any(String) });
  expect(find(undefined, [], { agents }).name).toBe("mine");
  expect(find(undefined).name).toBe("opencode");
});

test("Copilot, Qwen Code and the untried agents are the default only if the settings say so", () => {
  const installed = ["copilot", "qwen", "goose"];
  expect(find(undefined, installed, { agents: { mine: { command: ["mine"] } } }).name).toBe("mine");
  expect(find(undefined, installed).name).toBe("opencode");
  expect(find(undefined, installed, { defaultAgent: "qwen" })).toMatchObject({ command: ["qwen", "--acp"] });
});

test.each([
  [{ command: ["node", "mine.mjs"] }, "generic"],
  [{ command: ["/opt/copilot", "--acp"] }, "copilot"],
  [{ command: ["npx", "-y", "@github/copilot@latest", "--acp"] }, "copilot"],
  [{ dialect: "opencode" }, "opencode"],
])("a user's own agent named copilot, %j, has the dialect %s", (copilot, dialect) => {
  const command = "command" in copilot ? copilot.command : ["opencode", "acp"];
  expect(find("copilot", ["opencode", "copilot"], { agents: { copilot } })).toMatchObject({ command, dialect });
});

test.each(["nope", "constructor", "__proto__"])("the unknown agent %s is refused with the known ones", (name) => {
  expect(() => find(name, [], { agents: { mine: { command: ["mine"] } } })).toThrow(
    usageError(`There is no agent named "${name}". The agents are opencode, claude, codex, gemini, mine.`),
  );
});

test("an agent may be called constructor", () => {
  expect(find("constructor", [], { agents: { constructor: { command: ["c"] } } }).command).toEqual(["c"]);
});

test("an agent with no command is refused", () => {
  expect(() => find("mine", [], { agents: { mine: { model: "m" } } })).toThrow(usageError('"mine" has no command'));
});
