import { expect, test } from "vitest";
import { scriptedAgent } from "../../../src/testing/index.js";
import { write } from "../../support/repository.js";
import { scratch, world } from "../../support/world.js";

const asking = (ask, kind, more = {}) => ({ ask, kind, ...more, allowed: [{ say: "y" }], denied: [{ say: "n" }] });
const edit = (path) => asking("Edit", "edit", { content: [{ type: "diff", path, newText: "b" }] });
const run = (command) => asking("Run", "execute", { input: { command } });
const fetch = (url) => asking("Fetch", "fetch", { input: { url } });
const read = (path) => asking("Read", "read", { input: { path } });
const search = (path) => asking("Search", "search", { input: { path } });
const EACH_KIND = [read("a.txt"), edit("a.txt"), run("ls"), fetch("http://a.test/"), asking("mcp__db__query", "other")];

/** A project with the definition `mine`, whose agent takes those steps. Everything is approved. */
async function defined(matter, steps = EACH_KIND, dialect = undefined) {
  const cwd = scratch();
  write(cwd, { "a.txt": "a", ".brood/agents/mine.md": `---\nagent: asker\n${matter}\n---\nWork.\n` });
  const spent = scriptedAgent({ turns: [{ steps: [{ error: { code: -32603, message: "Usage limit reached" } }] }] });
  const asker = { ...scriptedAgent({ turns: [{ steps }] }), ...(dialect && { dialect }) };
  const { brood } = await world({ agents: { asker, spent } });
  const spawn = (more = {}) => brood.spawn({ agent: "mine", prompt: "x", cwd, permissions: "approve-all", ...more });
  return { spawn, answers: async (more = {}) => (await (await spawn(more)).wait()).text };
}

test.each([
  ["tools: Read, Bash", "ynynn"],
  ["tools: Read, Edit, WebFetch, mcp__db", "yynyy"],
  ["tools: Read, Grep", "ynnnn"],
  ["tools: WebFetch", "nnnyn"],
  ["tools: ['edit/editFiles', 'runCommands']", "yyynn"],
  ["allowed-tools: Read, Bash", "ynynn"],
  ["disallowedTools: Write, Edit", "ynyyy"],
  ["disallowedTools: mcp__db__query, NotebookEdit", "yyyyn"],
  ["tools: {bash: false}", "yynyy"],
  ["permission: {edit: ask, webfetch: deny}", "yyyny"],
  ["readonly: true", "ynnyn"],
  ["color: red", "yyyyy"],
])("with %j, a read, an edit, a command, a fetch and an MCP tool are answered %s", async (matter, expected) => {
  expect(await (await defined(matter)).answers()).toBe(expected);
});

test.each([
  [
    "tools: Bash(git diff:*), Bash(git commit:*)",
    ["git diff", 'git commit -m "fix(a); b" 2>&1', "git diff; rm a", "git diff > a", 'git diff "$(rm a)"'].map(run),
    "yynnn",
  ],
  [
    'permission: {bash: {"*": allow, "git push*": deny}}',
    ["git log", "git push", "ls && A=1 git push", "sh -c 'git push'"].map(run),
    "ynnn",
  ],
  [
    "disallowedTools: Bash(git push:*)",
    ["git -C . log", "git  push", "timeout 9 git push", "git -C . push", "git 'push'"].map(run),
    "ynnnn",
  ],
  ["tools: Bash(timeout 9 npm test:*)", ["timeout 9 npm test", "npm test"].map(run), "yn"],
  ["disallowedTools: Read(~/notes/**)", ["notes/n.txt", "~/notes/n.txt"].map(read), "yn"],
  ["disallowedTools: Read(/src/**)", ["lib/src/x.ts", "src/x.ts"].map(read), "yn"],
  ["disallowedTools: Read(.env)", [read(".env.example"), read("sub/.env"), search(".env")], "ynn"],
  ["disallowedTools: Read(./secrets/**)", ["docs", "secrets"].map(search), "yn"],
  ["tools: Read, Edit(a.txt)", ["a.txt", "docs/a.txt"].map(edit), "yn"],
  ["tools: Read, Edit(docs/**)", ["docs/a.md", "docs/../a.txt"].map(edit), "yn"],
  ["disallowedTools: Write", ["a.txt", "new.txt"].map(edit), "yn"],
  ['permission: {read: {"*.env": deny}}', ["a.txt", "config/.env"].map(read), "yn"],
  ["permission: {external_directory: deny}", [read("a.txt"), read("../b.txt"), edit("../b.txt")], "ynn"],
  ["tools: WebFetch(domain:a.test)", ["http://a.test/x", "http://b.test/"].map(fetch), "yn"],
])("the finer limit %j holds", async (matter, steps, expected) => {
  expect(await (await defined(matter, steps)).answers()).toBe(expected);
});

test("a fallback that takes over is held to its own definition", async () => {
  const { answers } = await defined("tools: Read, Bash");
  expect(await answers({ agent: "spent", fallback: ["mine"] })).toBe("ynynn");
});

test.each([
  ["hooks: {PreToolUse: [{matcher: Bash}]}", /hooks \(PreToolUse\)/],
  ["isolation: container", /isolation/],
  ["sandbox: true", /--sandbox/],
  ["description: Reviews\n  tools: Read", /in the description/],
  ["tools: WebFetch", /codex does not ask to read/, "codex"],
])("a child is refused if %j cannot be enforced", async (matter, message, dialect = undefined) => {
  await expect((await defined(matter, [], dialect)).spawn()).rejects.toThrow(message);
});
