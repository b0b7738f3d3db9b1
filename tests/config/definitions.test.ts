import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { loadDefinitions } from "../../src/config/definitions.js";
import { scratch } from "./scratch.js";

const md = (matter: string) => `---\n${matter}\n---\n\nReview it.\n`;

const unknown = (tools: string) => `tools (${tools}: not known to edit or run commands, so it is read-only)`;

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
  ["tools: [Read, mcp__db__query]", true, [unknown("mcp__db__query")]],
  ["tools: []", true, []],
  ["tools:", false, []],
  ["tools: *", false, []],
  ["tools: Read, Bash(git diff:*)", false, []],
  ["tools: Read, Edit\ndisallowedTools: Edit", true, []],
  ["disallowedTools: [Write, Edit, Bash, WebFetch]", true, []],
  ["disallowedTools: Write, Edit", false, []],
  ["permissionMode: plan", true, []],
  ["permissionMode: bypassPermissions", false, ["permissionMode (bypassPermissions)"]],
  ["tools:\n\twrite: false\n\tedit: no\n\tbash: false", true, []],
  ["tools: {write: false, edit: false}", false, []],
  ['tools: {"*": false, read: true}', true, []],
  ["permission: deny", true, []],
  ["permission: {edit: deny, bash: deny, webfetch: deny}", true, []],
  ["permission: {edit: allow}", false, ["permission (allow edit)"]],
  ['permission: {edit: deny, bash: {"*": deny, "git log": allow}}', false, ['permission (allow bash "git log")']],
  ["permissions: [{action: edit, effect: deny}, {action: shell, effect: deny}]", true, []],
  ["permissions: {edit: deny}", false, []],
  ["permissions:\n  write: deny\n  edit: Deny\n  bash:\n    '*': deny\n  read:", true, []],
  ["permission: [{action: '*', effect: deny}, {action: read, effect: allow}]", true, []],
  ["permission: {edit: false, bash: false}", true, []],
  ["permission: {edit: allow, write: deny, bash: deny}", false, ["permission (allow edit)"]],
  ["permission:\n  edit:\n    *: deny\n    *.env: deny\n  bash: {*: deny}", true, []],
  ["permission:\n  bash:\n    *: ask\n    make *: allow", false, ['permission (allow bash "make *")']],
  ["tools:\n  *: false\n  read: true", true, []],
  ["tools: {edit: deny, bash: deny}", true, []],
  ["tools: {write: true, edit: false, bash: false}", true, ["tools (allow write)"]],
  ["tools:\n  - name: Read\n  -", true, []],
  ["tools: [*]", false, []],
  ["tools:\n  - *", false, []],
  ["tools: Read, Bash(git diff:*)\ndisallowedTools: bash", true, []],
  ["argument-hint: [file] [line]: where\ntools: Read", true, ["argument-hint"]],
  ["tools: ['edit/editFiles', 'runCommands']", false, []],
  ["tools: [search/codebase, read, web/fetch, todo, runCommands/terminalSelection, execute/testFailure]", true, []],
  ["tools: [read, notes/edit, 'notes/*']", true, [unknown("notes/edit, notes/*")]],
  ["tools: 編集", true, [unknown("編集")]],
  ['tools: {"*": false, scribble: true}', true, [unknown("scribble")]],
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

test.each(
  `edit editFiles edit/createFile edit/* execute execute/runInTerminal runCommands runTasks runTests terminal
  run_in_terminal replace_string_in_file write_file run_shell_command`.split(/\s+/),
)("with the tool %s a definition is not read-only", (tool) => {
  expect(only(md(`tools: [search, '${tool}']`))?.readOnly).toBe(false);
});

test("Copilot's files are named by the file, and hide no other vendor's", () => {
  const { definitions, problems } = load(
    scratch({
      "project/.github/agents/fixer.agent.md": md("name: Bug Fixer\nmodel: ['Big 2 (copilot)', Small]\nhandoffs: []"),
      "project/.github/agents/critic.agent.md": md(""),
      "project/.github/chatmodes/plan.chatmode.md": md("tools: ['codebase']"),
      "user/.copilot/agents/mine.md": md(""),
      "user/.claude/agents/critic.md": md("model: [opus, sonnet]"),
    }),
  );
  expect(problems).toEqual([]);
  expect(definitions).toMatchObject([
    { name: "critic", prefers: "claude", model: "opus", unhonoured: ["model (sonnet)"] },
    { name: "fixer", title: "Bug Fixer", unhonoured: ["model (Big 2 (copilot), Small)", "handoffs"] },
    { name: "plan", readOnly: true },
    { name: "mine" },
  ]);
  expect(definitions[1]).not.toHaveProperty("model");
});

test.each(["*Always* use it", "[Draft]", "Use when: asked", "'Quoted' at first", "@me: now"])(
  "the description %j is prose, on the key's line or below it",
  (description) => {
    for (const gap of [" ", "\n  "]) {
      expect(only(md(`description:${gap}${description}\ntools: Read`))).toMatchObject({ description, readOnly: true });
    }
  },
);

test.each([
  ["a code fence", `\`\`\`\`chatagent\n${md("tools: [read]")}\`\`\`\`\n`],
  ["a comment above it", `<!-- Generated.\nKeep out. -->\n${md("tools: [read]")}`],
])("front matter still counts with %s", (_, text) => {
  expect(only(text, ".github/agents")).toMatchObject({ readOnly: true, instructions: "Review it." });
});

test.each([
  "permission: {edit: denny}",
  "permission:\n  edit: deny\n bash: deny",
  "tools:\n  edit: false\n bash: no",
  "permissions:\n  - edit: deny\n  - bash: deny",
  "permissions: [read, grep]",
  "permissions: {allow: [Read], deny: [Edit, Bash]}",
  "permissions: {deny: [Edit, 'Bash(rm *)']}",
  "permission: {write: [NEWS.md]}",
  "tools:\n  - write: false\n  - bash: false",
  "tools: [Read, Bash(git log: a)]",
  "tools:Read",
  "tools: ['read' 'search'] # no edit",
  "tools: Read, Bash(git log: *)",
  "tools: Read\ncolor: red\ntools: Read\ncolor: blue",
  "TOOLS:Read",
])("limits that cannot be read, as in %j, are a problem and never dropped or guessed at", (matter) => {
  for (const above of ["", "description: Reviews\n", "description: Use when: asked\n"]) {
    const { definitions, problems } = load(scratch({ "project/.opencode/agents/a.md": md(above + matter) }));
    expect([definitions.length, problems.length]).toEqual([0, 1]);
    expect(problems[0]?.message).toMatch(/expected (?:allow, ask or deny|a list of tools|an object)|not valid YAML/);
  }
});

test("UTF-16 with no mark is a problem, so that its limits never pass for instructions", () => {
  const { problems } = load(scratch({ "project/.brood/agents/a.md": Buffer.from(md("tools: Read"), "utf16le") }));
  expect(problems).toMatchObject([{ message: "it is not text; save it as UTF-8" }]);
});

test.each([
  ["Fixes issue #12 and more", "Fixes issue #12 and more"],
  ["#1 reviewer", "#1 reviewer"],
  ["Counts the # of lines\n# The limits:\n", "Counts the # of lines"],
  ["\n  Posts to #general", "Posts to #general"],
  ["Reviews\n  # a comment", "Reviews"],
  ['"Issue #12" # a comment', "Issue #12"],
  ["> # a comment\n  Issue #12", "Issue #12"],
])("the description %j is read as %j", (written, description) => {
  const definition = only(md(`description: ${written}\ntools: Read # not Edit\nmodel: big # for now`));
  expect(definition).toMatchObject({ description, readOnly: true, model: "big" });
});

test.each([
  ["Tools: Read", true, []],
  ["allowed-tools: Read", true, []],
  ["Disallowed Tools: Edit, Write, Bash", true, []],
  ["Permission:\n  edit: deny\n  bash: deny", true, []],
  ["Model: big", false, ["Model (write it as model)"]],
  ["tools : Read", true, []],
  ['"tools": Read', true, []],
])("the field %j is read or named, also below a description that is no YAML", (matter, readOnly, unhonoured) => {
  for (const description of ["Reviews", "Use when: asked"]) {
    expect(only(md(`description: ${description}\n${matter}`))).toMatchObject({ description, readOnly, unhonoured });
  }
});

test.each(["  tools: Read", "tools：Read", "tools = Read"])(
  "%j, which ends up in the description, is named",
  (line) => {
    expect(only(md(`description: Reviews\n${line}`))?.unhonoured).toEqual([
      'tools (in the description; begin a line with "tools: ")',
    ]);
  },
);
