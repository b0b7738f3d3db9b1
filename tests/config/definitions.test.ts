import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { loadDefinitions } from "../../src/config/definitions.js";
import { scratch } from "./scratch.js";

const md = (matter: string) => `---\n${matter}\n---\n\nReview it.\n`;

function load({ root, cwd, home }: ReturnType<typeof scratch>) {
  return loadDefinitions({ cwd, home, env: { HOME: join(root, "user") } });
}

function only(content: string | Buffer, folder = ".claude/agents") {
  const { definitions, problems } = load(scratch({ [`project/${folder}/a.md`]: content }));
  expect(problems).toEqual([]);
  return definitions[0];
}

test("of each name the nearest definition counts, from the project up and then the user's", () => {
  const folders = [
    "project/src/.opencode/agent",
    "project/.brood/agents",
    "project/.claude/agents",
    "project/.opencode/agents",
    "user/.brood/agents",
    "home/agents",
    "user/.claude/agents",
    "user/.opencode/agent",
    "user/.config/opencode/agents",
  ];
  const place = scratch();
  for (const [at, folder] of folders.entries()) {
    for (let name = 0; name <= at; name++) place.write(`${folder}/${name}.md`, md("description: d"));
  }
  const { definitions, problems } = load(place);
  expect(definitions.map(({ file }) => relative(place.root, file))).toEqual(folders.map((f, at) => `${f}/${at}.md`));
  expect(problems).toEqual([]);
});

test("Claude names a definition in its front matter, and OpenCode by its path", () => {
  const { definitions } = load(
    scratch({
      "project/.claude/agents/team/x.md": md("name: critic\nmodel: inherit\nagent: codex\ncolor: red"),
      "project/.opencode/agents/team/y.md": md("name: other\nmode: subagent\nmodel: acme/big#high"),
    }),
  );
  const common = { file: expect.any(String), instructions: "Review it.", readOnly: false };
  expect(definitions).toEqual([
    { ...common, name: "critic", prefers: "claude", unhonoured: ["agent", "color"] },
    { ...common, name: "team/y", prefers: "opencode", model: "acme/big", unhonoured: ["name", "model (#high)"] },
  ]);
});

test.each([
  ["tools: Read, Grep, Glob", true, []],
  ["tools: [Read, mcp__db__query]", true, ["tools (mcp__db__query)"]],
  ["tools: []", true, []],
  ["tools:", false, []],
  ["tools: *", false, []],
  ["tools: Read, Bash(git diff:*)", false, ["tools (Read, Bash(git diff:*))"]],
  ["tools: Read, Edit\ndisallowedTools: Edit", true, []],
  ["disallowedTools: [Write, Edit, Bash, WebFetch]", true, ["disallowedTools (WebFetch)"]],
  ["disallowedTools: Write, Edit", false, ["disallowedTools (Write, Edit)"]],
  ["permissionMode: plan", true, []],
  ["permissionMode: bypassPermissions", false, ["permissionMode (bypassPermissions)"]],
  ["tools:\n\twrite: false\n\tedit: no\n\tbash: false", true, []],
  ["tools: {write: false, edit: false}", false, ["tools (deny write, deny edit)"]],
  ['tools: {"*": false, read: true}', true, []],
  ["permission: deny", true, []],
  ["permission: {edit: deny, bash: deny, webfetch: deny}", true, ["permission (deny webfetch)"]],
  ["permission: {edit: allow}", false, ["permission (allow edit)"]],
  [
    'permission: {edit: deny, bash: {"*": deny, "git log": allow}}',
    false,
    ['permission (deny edit, deny bash, allow bash "git log")'],
  ],
  ["permissions: [{action: edit, effect: deny}, {action: shell, effect: deny}]", true, []],
])("with %j read-only is %s, and the rest is named", (matter, readOnly, unhonoured) => {
  expect(only(md(matter))).toMatchObject({ readOnly, unhonoured });
});

test("a description that is not valid YAML loads, and the fields after it still count", () => {
  const description = 'Use it when: asked. Examples:\n<example>\nContext: a change\nuser: "Look"\n</example>';
  const definition = only(md(`name: a\ndescription: ${description}\ntools: Read\nmodel: opus`));
  expect(definition).toMatchObject({ description, readOnly: true, model: "opus", unhonoured: [] });
});

test("a file saved on Windows reads the same", () => {
  const text = `\ufeff\n${md("description: Café\ntools: Read")}`.replaceAll("\n", "\r\n");
  for (const bytes of [Buffer.from(text), Buffer.from(text, "utf16le")]) {
    expect(only(bytes)).toMatchObject({ description: "Café", readOnly: true, instructions: "Review it." });
  }
});

test("a disabled definition also hides the user's of that name", () => {
  const files = { "project/.opencode/agent/a.md": md("disable: true"), "user/.opencode/agent/a.md": md("") };
  expect(load(scratch(files))).toEqual({ definitions: [], problems: [] });
});

test("each broken file is named, and hides no other", () => {
  const folder = "project/.claude/agents";
  const place = scratch({
    [`${folder}/README.md`]: "About these",
    [`${folder}/bare.md`]: "No front matter",
    [`${folder}/good.md`]: md("name: good"),
    [`${folder}/open.md`]: "---\nname: open\n",
    [`${folder}/same.md`]: md("name: good"),
    [`${folder}/twice.md`]: md("description: a: b\ntools: Read\ntools: Bash"),
    [`${folder}/type.md`]: md("tools: 3"),
  });
  const path = join(place.root, folder);
  execFileSync("mkfifo", [join(path, "pipe.md")]);
  symlinkSync(path, join(path, "loop"));
  symlinkSync("nowhere", join(path, "link.md"));
  const { definitions, problems } = load(place);
  expect(definitions.map(({ name }) => name)).toEqual(["good"]);
  expect(problems.map(({ file, message }) => `${relative(path, file)}: ${message}`)).toEqual([
    "bare.md: it does not begin with front matter between --- lines",
    "link.md: there is no such file",
    "open.md: its front matter has no closing --- line",
    "pipe.md: it is a device, a pipe or a socket, not a file",
    `same.md: ${path}/good.md has the name good too, and is used`,
    "twice.md: line 4 is not valid YAML: Map keys must be unique",
    "type.md: front matter: tools: expected a list of tools, or true or false for each; got 3",
  ]);
});
