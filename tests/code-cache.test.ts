import { execFileSync } from "node:child_process";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { builtFile } from "../src/package.js";
import { scratch } from "./support/world.js";

test("a bundle's compiled code is kept, and is not used for another bundle of the same length", () => {
  const folder = scratch();
  const bundle = join(folder, "bundle.cjs");
  const write = (word) => writeFileSync(bundle, `(function (_, __, module) { module.exports = "${word}"; })`);
  const program = `import { loadBundle } from ${JSON.stringify(builtFile("code-cache.js"))};
    process.stdout.write(loadBundle(${JSON.stringify(bundle)}, "use"));`;
  const run = () => String(execFileSync(process.execPath, ["--input-type=module", "-e", program]));
  const caches = () =>
    readdirSync(folder)
      .filter((name) => name.endsWith(".cache"))
      .map((name) => statSync(join(folder, name)).ino);

  write("old");
  expect(run()).toBe("old");
  const first = caches();
  expect(first).toHaveLength(1);
  expect(run()).toBe("old");
  expect(caches()).toEqual(first);

  write("new");
  expect(run()).toBe("new");
  expect(caches()).toHaveLength(1);
});
