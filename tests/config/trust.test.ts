import { createHash } from "node:crypto";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { trustProject } from "../../src/config/trust.js";
import { HOME_FILE, PROJECT_FILE, scratch, usageError } from "./scratch.js";

test.each([
  [{ agents: { a: { command: ["sh"] } } }, "agents.a.command", '["sh"]'],
  [{ agents: { opencode: { dialect: "generic" } } }, "agents.opencode.dialect", '"generic"'],
  [{ agents: { a: { env: { KEY: "private" } } } }, "agents.a.env", '["KEY"]'],
  [{ worktree: { setup: "npm ci" } }, "worktree.setup", '"npm ci"'],
  [{ notify: "say done" }, "notify", '"say done"'],
  [{ permissions: "approve-all" }, "permissions", '"approve-all"'],
  [{ allow: ["edit"] }, "allow", '["edit"]'],
])("a project's %j is refused until it is trusted", (content, key, shown) => {
  const { load, root, home, cwd } = scratch({ [PROJECT_FILE]: content });
  const file = join(root, PROJECT_FILE);
  expect(load).toThrow(usageError(`${file} is not trusted, and sets ${key}. Read it, then run \`brood trust\``));
  expect(trustProject(home, cwd)).toEqual({ file, grants: [`${key}: ${shown}`] });
  expect(load()).toMatchObject(content);
});

test("permissions are looser or stricter than the user's own", () => {
  const { load, write } = scratch({
    [HOME_FILE]: { permissions: "approve-all", allow: ["edit", "fetch"] },
    [PROJECT_FILE]: { permissions: "approve-reads", allow: ["edit"] },
  });
  expect(load()).toMatchObject({ permissions: "approve-reads", allow: ["edit"] });
  write(HOME_FILE, { permissions: "deny-all" });
  expect(load).toThrow(usageError("sets permissions, allow."));
});

test("an edit needs trust again only if it is to a guarded key", () => {
  const { load, write, home, cwd } = scratch({ [PROJECT_FILE]: { agents: { a: { env: { KEY: "1" } } } } });
  trustProject(home, cwd);
  write(PROJECT_FILE, { patience: 1, agents: { a: { model: "m", env: { KEY: "1" } }, b: { model: "m" } } });
  expect(load().patience).toBe(1000);
  write(PROJECT_FILE, { agents: { a: { env: { KEY: "2" } } } });
  expect(load).toThrow(usageError("has changed since it was trusted"));
});

test("trust follows a link to the project, but not a link to its file from another", () => {
  const { load, root, home, cwd } = scratch({ [PROJECT_FILE]: { allow: ["edit"] } });
  trustProject(home, cwd);
  symlinkSync(join(root, "project"), join(root, "alias"));
  expect(load({ cwd: join(root, "alias") }).allow).toEqual(["edit"]);
  mkdirSync(join(root, "other"));
  symlinkSync(join(root, "project/.brood"), join(root, "other/.brood"));
  expect(() => load({ cwd: join(root, "other") })).toThrow(usageError("is not trusted"));
});

test("a home called .brood above the project needs no trust", () => {
  const { load, root } = scratch({ ".brood/config.json": { worktree: { setup: "make" } } });
  expect(load({ home: join(root, ".brood") }).worktree).toEqual({ setup: "make" });
});

test("with no project file there is nothing to trust", () => {
  const { home, cwd } = scratch();
  expect(() => trustProject(home, cwd)).toThrow(usageError("Nothing to trust"));
});

test("what the first release trusted stays trusted, until it gains a notify command", () => {
  const content = { worktree: { setup: "npm ci" }, allow: ["edit"] };
  const { load, write, root } = scratch({ [PROJECT_FILE]: content });
  const file = join(root, PROJECT_FILE);
  const record = { file, hash: "459efd3e3d245ebc689be00bc6bb5adb20109aa15ae9b25fa8e538227df914f9" };
  write(`home/trusted/${createHash("sha256").update(file).digest("hex")}.json`, `${JSON.stringify(record)}\n`);
  expect(load()).toMatchObject(content);
  write(PROJECT_FILE, { ...content, notify: "say done" });
  expect(load).toThrow(usageError("has changed since it was trusted"));
});
