import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { authorWorld } from "../support/author.js";
import { write } from "../support/repository.js";

const FILES = { ".gitignore": ".venv\n", "src/calc/__init__.py": "TWO = 2\n" };
const mergeCheck = "python -B -c 'import calc; assert calc.TWO == 2'";

/** Makes a virtualenv in the checkout, with these files among its packages, and gives what activating it sets. */
function activate(repo: string, installed: Record<string, string>) {
  const venv = join(repo, ".venv");
  execFileSync("python3", ["-m", "venv", "--without-pip", venv]);
  write(join(venv, "lib", readdirSync(join(venv, "lib"))[0], "site-packages"), installed);
  return { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${process.env.PATH}` };
}

test("with an editable install of the checkout active, the check imports the change", async () => {
  const { repo, land } = await authorWorld(FILES);
  const env = activate(repo, { "__editable__.calc-1.pth": `${repo}/src\n` });
  expect(await land([{ "src/calc/__init__.py": "TWO = 3\n" }], { env, mergeCheck })).toMatchObject({
    outcome: "failed",
  });
  expect(await land([{ "src/calc/__init__.py": "TWO = 1 + 1\n" }], { env, mergeCheck })).toMatchObject({
    outcome: "landed",
  });
});

test("an editable install that no variable can lead to the worktree is refused, with the cause", async () => {
  const { repo, land, commits } = await authorWorld(FILES);
  const env = activate(repo, { "__editable___sums_1_finder.py": `MAPPING = {'sums': '${repo}/src/calc'}\n` });
  const { merge } = await land([{ "a.txt": "a\n" }], { env, mergeCheck });
  expect([merge, commits()]).toMatchObject([{ state: "refused", reason: expect.stringContaining("imports sums") }, 0]);
});
