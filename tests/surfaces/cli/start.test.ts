import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { builtFile } from "../../../src/package.js";
import { Cli } from "../../support/cli.js";

test("the command's compiled code is kept, and is never used for another source or when it is cut short", async () => {
  const cli = new Cli();
  for (const file of ["brood.cjs", "command.cjs", "../package.json"]) cpSync(builtFile(file), cli.path(`dist/${file}`));
  const files = () => readdirSync(cli.path("dist")).filter((name) => !name.endsWith(".cjs"));
  async function help(): Promise<string> {
    const { code, stdout, stderr } = await cli.startProgram([process.execPath, "dist/brood.cjs", "ps", "--help"]).done;
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    return stdout;
  }

  const [first] = await Promise.all([help(), help()]);
  expect(files()).toEqual([expect.stringContaining(process.version)]);
  const cache = cli.path(`dist/${files()[0]}`);
  const { ino, size } = statSync(cache);
  expect(await help()).toBe(first);
  expect(statSync(cache).ino).toBe(ino);

  truncateSync(cache, size - 1000);
  expect(await help()).toBe(first);
  expect(statSync(cache).ino).not.toBe(ino);

  // Of the same length, which is all that V8 compares.
  const bundle = cli.path("dist/command.cjs");
  writeFileSync(bundle, readFileSync(bundle, "utf8").replaceAll("Usage:", "USAGE:"));
  expect(await help()).toBe(first.replace("Usage:", "USAGE:"));

  // A folder in its place can be neither read nor replaced, even by root.
  rmSync(cache);
  mkdirSync(cache);
  expect(await help()).toContain("USAGE:");
  expect(files()).toHaveLength(1);
});
