import { join } from "node:path";
import { expect, test } from "vitest";
import { chooseAgent, listAgents } from "../../src/config/catalog.js";
import { HOME_FILE, scratch, usageError } from "./scratch.js";

const CRITIC = { "project/.claude/agents/critic.md": "---\nmodel: opus\ntools: Read\nmaxTurns: 3\n---\nBe hard." };
const MINE = { command: ["mine"], model: "small" };

function catalog(files: Record<string, unknown>) {
  const { root, cwd, home, load, write } = scratch({ [HOME_FILE]: { agents: { mine: MINE } }, ...files });
  const where = { cwd, home, env: { PATH: join(root, "bin") } };
  return {
    install: (program: string) => write(`bin/${program}`, "", 0o755),
    choose: (name?: string) => chooseAgent(load(), name, where),
    list: () => listAgents(load(), where),
  };
}

test("a vendor's definition runs on that vendor's agent if it is here, and only there with its model", () => {
  const { choose, install } = catalog(CRITIC);
  expect(choose("critic")).toMatchObject({
    name: "critic",
    runner: { name: "mine" },
    model: "small",
    instructions: "Be hard.",
    readOnly: true,
    notes: [expect.stringContaining("critic.md: model (opus is for claude, and this runs on mine); maxTurns.")],
  });
  install("opencode");
  install("claude-agent-acp");
  expect(choose("critic")).toMatchObject({ runner: { name: "claude" }, model: "opus" });
});

test("a definition of broodkit's own names its agent and any model", () => {
  const { choose } = catalog({ "project/.brood/agents/a.md": "---\nagent: codex\nmodel: big\n---\nGo." });
  expect(choose("a")).toMatchObject({ runner: { name: "codex" }, model: "big", readOnly: false, notes: [] });
});

test("the default agent may be a definition", () => {
  const { choose } = catalog({ ...CRITIC, [HOME_FILE]: { defaultAgent: "critic", agents: { mine: MINE } } });
  expect(choose()).toMatchObject({ name: "critic", runner: { name: "mine" } });
});

test("a definition replaces no built-in or configured agent", () => {
  const { choose, list } = catalog({ "project/.brood/agents/codex.md": "Go.", "project/.brood/agents/mine.md": "Go." });
  expect(choose("mine")).toEqual({
    name: "mine",
    runner: expect.anything(),
    model: "small",
    readOnly: false,
    notes: [],
  });
  expect(list().problems.map(({ message }) => message)).toEqual([
    "the name codex belongs to a built-in agent; give this definition another",
    "the name mine belongs to an agent in the settings; give this definition another",
  ]);
});

test("an unknown name lists what can be run, and a broken file's name gives its problem", () => {
  const { choose } = catalog({
    ...CRITIC,
    "project/.brood/agents/open.md": "---\n",
    "project/.brood/agents/lost.md": "---\nagent: critic\n---\n",
  });
  expect(() => choose("x")).toThrow(usageError("The agents are opencode, claude, codex, gemini, mine, critic."));
  expect(() => choose("open")).toThrow(usageError("open.md cannot be used: its front matter has no closing"));
  expect(() => choose("lost")).toThrow(usageError('lost is to run on "critic", but its "agent" must be one of'));
});

test("a broken file that would have outranked the chosen one is noted", () => {
  const { choose } = catalog({ "project/.brood/agents/a.md": "---\n", "home/agents/a.md": "Go." });
  expect(choose("a")).toMatchObject({ instructions: "Go.", notes: [expect.stringContaining("a.md cannot be used")] });
});
