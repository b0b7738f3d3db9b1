import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { builtFile } from "../../src/package.js";

/** Makes any release of Node load SQLite as 24.13 does, and warn of one thing more. */
const AS_NODE_24_13 = `
  import Module from "node:module";
  Object.defineProperty(process.versions, "node", { value: "24.13.0" });
  const { require } = Module.prototype;
  Module.prototype.require = function (name) {
    if (name !== "node:sqlite") return require.call(this, name);
    process.emitWarning("SQLite is an experimental feature and might change at any time", "ExperimentalWarning");
    process.emitWarning("Something else");
    return { DatabaseSync: class {} };
  };`;

test("the store opens without Node's warning that SQLite is experimental, and hides no other", () => {
  const open = `(await import(${JSON.stringify(builtFile("store/sqlite.js"))})).openDatabase(":memory:");`;
  const stderrOf = (program: string): string =>
    spawnSync(process.execPath, ["--input-type=module", "-e", program], { encoding: "utf8" }).stderr;
  expect(stderrOf(open)).toBe("");
  expect(stderrOf(AS_NODE_24_13 + open).match(/\w*Warning: .*/g)).toEqual(["Warning: Something else"]);
});
