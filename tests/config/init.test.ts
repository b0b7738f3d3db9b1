import { existsSync } from "node:fs";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { initialSettings } from "../../src/config/initial-settings.js";
import { Night, on } from "../support/night.js";
import { read, repository, write } from "../support/repository.js";
import { scratch } from "../support/world.js";

const manifest = JSON.stringify({ scripts: { test: "vitest" }, dependencies: { a: "1" } });
const settingsFor = (files, installed = [], folder = "") =>
  parse(initialSettings(scratch(), `${repository(files)}/${folder}`, {}, installed).text);

test.each([
  [{ "package.json": manifest, "package-lock.json": "{}", Makefile: "test:\n" }, "npm ci", "npm test", "~/.npm"],
  [
    { "package.json": manifest, "pnpm-lock.yaml": "" },
    "pnpm install --frozen-lockfile",
    "pnpm test",
    "~/.local/share/pnpm/store",
  ],
  [{ "package.json": manifest, "yarn.lock": "" }, "yarn install --frozen-lockfile", "yarn test", "~/.cache/yarn"],
  [{ "package.json": manifest, "yarn.lock": "__metadata:" }, "yarn install --immutable", "yarn test", "~/.yarn/berry"],
  [
    { "pyproject.toml": "", "uv.lock": 'name = "pytest"' },
    "uv sync --all-extras --locked",
    "uv run pytest",
    "~/.cache/uv",
  ],
  [
    { "pyproject.toml": "[tool.poetry]" },
    expect.stringMatching(/poetry install$/),
    "poetry run python -m unittest",
    "~/.cache/pypoetry/cache",
  ],
  [{ "Cargo.toml": "[workspace]" }, undefined, "cargo test --workspace", "~/.cargo/registry"],
  [{ "go.mod": "" }, undefined, "go test ./...", "~/go/pkg"],
  [
    { Makefile: "all:\ncheck: all\n", "package.json": '{"scripts":{"test":"echo no test specified"}}' },
    undefined,
    "make check",
    "~/.npm",
  ],
])("the setup, the check and a cache are worked out from %j", (files, setup, check, cache) => {
  const { worktree, merge, sandbox } = settingsFor(files);
  expect([worktree?.setup, merge.check, sandbox.write[0]]).toEqual([setup, check, cache]);
});

test("the first installed agent writes, and others review and stand in; a package's setup begins in its folder", () => {
  expect(
    settingsFor(
      { "app/package.json": manifest, "app/package-lock.json": "{}" },
      ["opencode", "claude", "codex"],
      "app",
    ),
  ).toMatchObject({
    defaultAgent: "opencode",
    worktree: { setup: "cd 'app' && npm ci" },
    work: { review: "claude", fallback: ["codex"] },
  });
  expect(settingsFor({ a: "" }, ["opencode", "claude"]).work).toEqual({ review: "claude" });
  expect(settingsFor({ a: "" }, ["claude"])).toEqual({ defaultAgent: "claude" });
});

test("`brood init` keeps what the file has, trusts it, and tries it on the last commit, after which `work` needs no option", async () => {
  const night = new Night({ "plan.md": "- [ ] Touch it\n" }).agents({ author: [on("", "touch it")] });
  write(night.repo, {
    ".brood/config.json": '{\r\n\t// Mine\r\n\t"worktree": { "setup": "touch ready" },\r\n}\r\n',
    local: "",
  });
  expect(await night.run("init", "-a", "nobody", "--yes")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("nobody"),
  });
  const untrusted = await night.run("init", "--check", "test -e local", "--no-sandbox");
  expect(untrusted).toMatchObject({ code: 2, stderr: expect.stringContaining("brood trust") });
  const failing = await night.run("init", "--check", "echo lacking; test -e local", "--no-sandbox", "--yes");
  expect(failing).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/✓ worktree.setup.*✗ merge.check.*\n +lacking/s),
  });

  expect(await night.json("init", "--check", "test -e ready")).toMatchObject([
    { trials: [{ command: "touch ready" }, { command: "test -e ready" }] },
  ]);
  expect([read(night.repo, ".brood/config.json"), existsSync(`${night.repo}/ready`)]).toEqual([
    expect.stringContaining("\t// Mine\r\n"),
    false,
  ]);
  expect(await night.json("work", "plan.md")).toMatchObject([{ key: "touch-it", outcome: "landed" }]);
});
