// biome-ignore-all lint/suspicious/noTemplateCurlyInString: it is the file format's own syntax
import { join } from "node:path";
import { expect, test } from "vitest";
import { readMcpConfig } from "../../src/config/mcp-config.js";
import { scratch, usageError } from "./scratch.js";

function config(content: unknown) {
  const { root, write } = scratch({ ".mcp.json": typeof content === "string" ? content : { mcpServers: content } });
  for (const program of ["bin/db", "tools/local"]) write(program, "", 0o755);
  return { root, read: () => readMcpConfig(join(root, ".mcp.json"), { PATH: join(root, "bin"), KEY: "k", EMPTY: "" }) };
}

test("stdio, http and sse servers come out as ACP takes them, with variables filled in", () => {
  const { root, read } = config(`\ufeff{ // ours
    "mcpServers": {
      "db": { "command": "db", "args": ["\${EMPTY:-x}\${EMPTY}", 80], "env": { "TOKEN": "\${KEY}" } },
      "local": { "type": "stdio", "command": "./tools/local" },
      "web": { "url": "\${BASE:-http://localhost:1}/mcp", "headers": { "Authorization": "Bearer \${KEY}" } },
      "old": { "type": "sse", "url": "http://localhost:2" },
      "off": { "command": "missing", "disabled": true },
    } }`);
  expect(read()).toEqual([
    { name: "db", command: join(root, "bin/db"), args: ["x", "80"], env: [{ name: "TOKEN", value: "k" }] },
    { name: "local", command: join(root, "tools/local"), args: [], env: [] },
    {
      type: "http",
      name: "web",
      url: "http://localhost:1/mcp",
      headers: [{ name: "Authorization", value: "Bearer k" }],
    },
    { type: "sse", name: "old", url: "http://localhost:2", headers: [] },
  ]);
});

test.each([
  ["brood", ["mcp"]],
  ["npx", ["-y", "broodkit@latest", "mcp"]],
  ["node", ["/opt/dist/brood.cjs", "mcp"]],
])("broodkit's own server is left out when %s starts it", (command, args) => {
  expect(config({ brood: { command, args } }).read()).toEqual([]);
});

test.each([
  [{ brood: { command: "db" } }, "reserved for broodkit's own tools"],
  [{ a: { command: "db", env: { A: "SECRET${GONE}" } } }, 'the server "a" needs the variable GONE'],
  [{ a: { command: "nope" } }, 'needs the program "nope"'],
  [{ a: { command: "db --key SECRET" } }, 'its arguments belong in "args"'],
  [{ a: {} }, 'needs a "command"'],
  [{ a: { type: "http", url: "SECRET" } }, 'needs a "url"'],
  [{ a: { type: "ws" } }, "mcpServers.a.type"],
  [{ a: { command: "db", env: { "A=SECRET": "" } } }, "mcpServers.a.env"],
  [{ a: { url: "http://localhost:1", headers: "Authorization: SECRET" } }, "mcpServers.a.headers"],
  ['{\n"mcpServers": SECRET }', "line 2 is not valid JSON"],
  ['{"a": {"command": "db", "args": "SECRET"}}', "a.args"],
  ['{"servers": {"a": {"command": "db", "args": ["${input:SECRET}"]}}}', 'the kind "input"'],
  ['{"mcp": {"a": {"command": ["db", "{file:SECRET}"]}}}', 'the kind "file"'],
  ["{}", "mcpServers: expected an object"],
  ["", 'expected an object with the key "mcpServers"'],
])("%j is refused by its cause, and no value is echoed", (content, cause) => {
  const { read } = config(content);
  expect(read).toThrow(usageError(cause));
  expect(read).not.toThrow("SECRET");
});

const db = { command: "db", args: ["x"], env: { TOKEN: "${KEY}" } };
const ofEditor = { ...db, type: "stdio", env: { TOKEN: "${env:KEY}" } };
const ofOpenCode = { type: "local", command: ["db", "x"], environment: { TOKEN: "{env:KEY}" }, enabled: true };

test.each([
  ["a bare map", { $schema: "s", db }],
  ["VS Code's file", { inputs: [], servers: { db: ofEditor } }],
  ["VS Code's settings", { "editor.tabSize": 2, mcp: { servers: { db: ofEditor } } }],
  ["Cursor's file", { mcpServers: { db: ofEditor } }],
  ["OpenCode's file", { model: "m", mcp: { db: ofOpenCode, off: { enabled: false } } }],
  ["Zed's settings", { context_servers: { db } }],
])("servers are read from %s", (_, content) => {
  const { root, read } = config(JSON.stringify(content));
  const env = [{ name: "TOKEN", value: "k" }];
  expect(read()).toEqual([{ name: "db", command: join(root, "bin/db"), args: ["x"], env }]);
});

test("a code fence around the file is refused by name", () => {
  const { read } = config(`\`\`\`json\r\n${JSON.stringify({ db })}\r\n\`\`\`\r\n`);
  expect(read).toThrow("line 1 is not valid JSON: remove the code fence");
});

test("in a bare map a server may have the name of another host's key, and any host's words for HTTP", () => {
  const url = "http://localhost:1";
  const servers = { mcp: { type: "remote", url }, servers: { httpUrl: url }, other: { serverUrl: url } };
  expect(config(JSON.stringify(servers)).read()).toEqual(
    Object.keys(servers).map((name) => ({ type: "http", name, url, headers: [] })),
  );
});

test("an editor's workspace is the folder above its own", () => {
  const servers = { a: { command: "./run", args: ["${workspaceFolder}", "${userHome}"] } };
  const { root, write } = scratch({ ".vscode/mcp.json": { servers } });
  write("run", "", 0o755);
  expect(readMcpConfig(join(root, ".vscode/mcp.json"), { HOME: "/me" })).toMatchObject([
    { command: join(root, "run"), args: [root, "/me"] },
  ]);
});

test("under mcpServers, another host's placeholder is left for the server to read", () => {
  const args = ["{env:KEY}", "${input:key}"];
  expect(config({ a: { command: "db", args, environment: "staging" } }).read()).toMatchObject([{ args }]);
});

test("what a server asks for in vain is named, without its value", () => {
  const { root } = config({
    db: { command: "db", cwd: "/srv", envFile: ".env", excludeTools: ["drop"] },
    plain: { command: "db", cwd: null, disabledTools: [] },
    off: { command: "db", cwd: "/srv", disabled: true },
  });
  const [file, notes] = [join(root, ".mcp.json"), []];
  expect(readMcpConfig(file, { PATH: join(root, "bin") }, notes)).toHaveLength(2);
  expect(notes).toEqual([`Not honoured in ${file}: cwd, envFile, excludeTools of the server "db".`]);
});

test.each(["transport", "transportType"])("a server whose %s is sse is not taken for an HTTP one", (key) => {
  expect(config({ old: { [key]: "sse", url: "http://localhost:2" } }).read()).toMatchObject([{ type: "sse" }]);
});
