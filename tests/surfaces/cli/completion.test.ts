import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { broodCommand, Cli } from "../../support/cli.js";

/** Calls the function as bash does at a Tab. What it passes to `compopt` says whether files are offered. */
const TAB = `
  eval "$(brood completion bash)"
  compopt() { echo "no files"; }
  COMP_WORDS=(brood "$@") COMP_CWORD=$#
  _brood brood "\${!#}"
  printf '%s\\n' "\${COMPREPLY[@]}"`;

test("bash completes commands, options and names, and runs nothing of the line", async () => {
  const cli = new Cli().agents({ writer: [{ say: "done" }] });
  mkdirSync(cli.path("bin"));
  const launcher = `#!/bin/sh\nexec ${broodCommand.map((word) => `'${word}'`).join(" ")} "$@"\n`;
  writeFileSync(cli.path("bin/brood"), launcher, { mode: 0o700 });
  const env = { PATH: `${cli.path("bin")}:${cli.env.PATH}` };
  const tab = async (...words) => {
    const { stdout } = await cli.startProgram(["bash", "-c", TAB, "bash", ...words], { env }).done;
    return stdout.split("\n").filter(Boolean).sort();
  };
  await cli.run("run", "--name", "parser", "--job", "nightly", "Mend\nit");
  const twins = await Promise.all([1, 2].map(() => cli.run("run", "--background", "--name", "twin", "go")));

  expect(await tab("sea")).toEqual(["no files", "search"]);
  expect(await tab("daemon", "sto")).toEqual(["no files", "stop"]);
  expect(await tab("usage", "--s")).toEqual(["--since", "no files"]);
  expect(await tab("ps", "--state", "=", "fa")).toEqual(["failed", "no files"]);
  expect(await tab("merge", "--job", "")).toEqual(["nightly", "no files"]);
  expect(await tab("run", "$(touch ran)", "-a", "wr")).toEqual(["no files", "writer"]);
  expect(await tab("wait", "--timeout", "5m", "")).toEqual(
    ["no files", "parser", ...twins.map(({ stdout }) => stdout.trim())].sort(),
  );
  expect(await tab("map", "ta")).toEqual([]);
  expect(await tab("diff", ">", "ran")).toEqual([]);
  expect(existsSync(cli.path("ran"))).toBe(false);
});

test.each(["zsh", "fish"])("the script for %s calls a command that answers it", async (shell) => {
  const cli = new Cli();
  expect((await cli.run("completion", shell)).stdout).toContain("brood completion complete -- ");
  expect((await cli.run("completion", "complete", "--", "usage", "--by=m")).stdout).toBe("model\n:4\n");
});
