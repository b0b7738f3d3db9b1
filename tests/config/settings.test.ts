import { join } from "node:path";
import { expect, test } from "vitest";
import { layerSchema } from "../../src/config/settings-schema.js";
import { HOME_FILE, PROJECT_FILE, scratch, usageError } from "./scratch.js";

test.each([undefined, "", " \n", "// nothing yet\n", "{}"])("a file of %j leaves the defaults", (content) => {
  expect(scratch(content === undefined ? {} : { [HOME_FILE]: content }).load()).toEqual({
    agents: {},
    permissions: "approve-reads",
    allow: [],
    permissionTimeout: 300_000,
    onLimit: "fail",
    fallback: [],
    share: false,
    patience: 90_000,
    stallTimeout: 900_000,
    worktree: {},
    sandbox: { enabled: false, write: [], hide: [], env: [] },
    merge: {},
    guard: { tests: [], protect: [], allow: [], maxFileSize: 5 * 2 ** 20 },
    work: {},
    limits: { concurrency: 8, depth: 3, children: 200, turns: 500 },
    notes: [],
  });
});

test("the project overrides the home, and a program both, key by key", () => {
  const { load } = scratch({
    [HOME_FILE]: {
      patience: 1,
      promoteAfter: "2m",
      limits: { depth: 1, turns: 9 },
      agents: { mine: { command: ["a"], model: "small", env: { A: "1", B: "1" } } },
    },
    [PROJECT_FILE]: { patience: 2, defaultAgent: "mine", limits: { depth: 2 }, agents: { mine: { model: "large" } } },
  });
  const overrides = layerSchema.parse({ patience: 3, defaultAgent: undefined, agents: { mine: { env: { B: "2" } } } });
  expect(load({ overrides })).toMatchObject({
    patience: 3000,
    promoteAfter: 120_000,
    defaultAgent: "mine",
    limits: { concurrency: 8, depth: 2, turns: 9 },
    agents: { mine: { command: ["a"], model: "large", env: { A: "1", B: "2" } } },
  });
});

test("only the nearest project's file is read", () => {
  const { load } = scratch({ ".brood/config.json": { patience: 1, promoteAfter: 1 }, [PROJECT_FILE]: { patience: 2 } });
  expect(load()).toMatchObject({ patience: 2000 });
  expect(load()).not.toHaveProperty("promoteAfter");
});

test("in CI nobody is asked for permission, unless a file says so", () => {
  const { load, write } = scratch();
  const timeouts = ["true", "1", "false", "0", ""].map((CI) => load({ env: { CI } }).permissionTimeout);
  expect(timeouts).toEqual([0, 0, 300_000, 300_000, 300_000]);
  write(HOME_FILE, { permissionTimeout: "10s" });
  expect(load({ env: { CI: "true" } }).permissionTimeout).toBe(10_000);
});

test("a file may have comments, trailing commas, a $schema and Notepad's encoding", () => {
  const text = '\ufeff{\r\n  "$schema": "x", // why\r\n  /* and */ "allow": ["edit",],\r\n}';
  expect(scratch({ [HOME_FILE]: Buffer.from(text, "utf16le") }).load().allow).toEqual(["edit"]);
});

test("a key that is set twice is noted", () => {
  const { load, root } = scratch({ [HOME_FILE]: '{"limits": {"depth": 1,\n"depth": 2}}' });
  expect(load()).toMatchObject({
    limits: { depth: 2 },
    notes: [`${join(root, HOME_FILE)}, line 2: "depth" is set again, and only the last one counts`],
  });
});

test.each([
  ['{\n"patience": 1\n"allow": []}', ", line 3: not valid JSON: comma expected"],
  ["{“patience”: 1}", ', line 1: not valid JSON: use straight double quotes (")'],
  [[], ": expected an object; got a list"],
  [{ permisions: "deny-all" }, ': unknown key "permisions"; did you mean "permissions"?'],
  [{ limits: { speed: 1 } }, ': limits: unknown key "speed"; the keys here are concurrency, depth, children, turns'],
  ['{"__proto__": {"permissions": "approve-all"}}', ': unknown key "__proto__"'],
  [{ permissions: "yes" }, ': permissions: expected one of "approve-all", "approve-reads", "deny-all"; got "yes"'],
  [{ patience: "soon" }, ': patience: expected a duration such as 90 (seconds), "5m", "2h" or "7d"; got "soon"'],
  [{ patience: true }, ': patience: expected a duration such as 90 (seconds), "5m", "2h" or "7d"; got true'],
  [{ limits: { concurrency: 0 } }, ": limits.concurrency: expected at least 1; got 0"],
  [{ limits: { depth: 1.5 } }, ": limits.depth: expected a whole number; got 1.5"],
  [{ defaultAgent: "" }, ": defaultAgent: must not be empty"],
  [{ agents: { a: { command: "node a.js" } } }, ": agents.a.command: expected a list of the program and its arguments"],
  [{ agents: { a: { command: [] } } }, ": agents.a.command: expected a program as its first item"],
])("%j is refused, naming the file and the fault", (content, fault) => {
  const { load, root } = scratch({ [HOME_FILE]: content });
  expect(load).toThrow(usageError(join(root, HOME_FILE) + fault));
});

test.each([
  { a: { env: { KEY: 271828 } } },
  { a: { env: "KEY=271828" } },
  { a: { env: ["KEY=271828"] } },
  { a: { env: { "KEY=271828": "" } } },
  { a: { env: { KEY: "271828\0" } } },
  [{ env: { KEY: "271828" } }],
])("the error for the agents %j does not repeat the variable's value", (agents) => {
  const { load } = scratch({ [HOME_FILE]: { agents } });
  expect(load).toThrow(usageError("config.json: agents"));
  expect(load).not.toThrow("271828");
});

test("a file that cannot be read is named", () => {
  const { load, root } = scratch({ [`${HOME_FILE}/inside`]: "" });
  expect(load).toThrow(usageError(`Cannot read the settings in ${join(root, HOME_FILE)}: it is a folder`));
});
