import { existsSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Cli, jsonLines } from "../../support/cli.js";
import { git, repository } from "../../support/repository.js";

/** Each child writes a file that is named after its branch. */
function project() {
  const script = 'echo work > "$(git branch --show-current | tr / -).txt"';
  const cli = new Cli().agents({ writer: [{ run: ["sh", "-c", script] }, { say: "Done." }] });
  const repo = repository();
  writeFileSync(cli.path("rows.csv"), "id,kind\ngood,x\nbad,x\n");
  const map = (...flags: string[]) =>
    cli.run("map", "rows.csv", "-p", "Write {id}", "--job", "night", "--cwd", repo, ...flags);
  return { cli, repo, map };
}

const CHECK = "! test -e row-bad.txt || { echo first; echo second; false; }";

test("a map with --merge says what landed, why the rest did not and what to type, and exits with 1", async () => {
  const { cli, repo, map } = project();
  expect(await map("--branch", "row/{kind}")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("same branch"),
  });
  const flags = ["--branch", "row/{id}", "--merge", "--merge-check", CHECK, "--into", "night"];
  const { code, stderr } = await map(...flags);
  expect(stderr).toMatch(/2 rows: 1 landed, 1 failed · on night\n +failed row 2 .*\n +first\n +second\n/);
  expect([code, stderr.split("\n").at(-2)]).toEqual([1, "  brood merge --job night --resolve"]);
  const morning = await cli.run("wait", "--job", "night");
  expect(morning.stdout).toMatch(
    /^Row 1: Write good\nReport .*\n {2}Done.\nmerged: {3}into night.*\nRow 2: Write bad\n/,
  );
  for (const told of [morning.stderr, (await cli.run("jobs")).stdout])
    expect(told.match(/brood merge --job.*/g)).toEqual(["brood merge --job night --resolve"]);
  expect(await map(...flags, "--fresh")).toMatchObject({ code: 2, stderr: expect.stringContaining("row/bad exists") });
  expect(await map(...flags)).toMatchObject({ code: 1, stderr: expect.stringContaining("1 landed, 1 failed") });
  expect(await cli.json("merge", "--job", "night")).toMatchObject([{ state: "unchanged" }, { state: "failed" }]);
  expect(git(repo, "diff", "--name-only", "main", "night")).toBe("row-good.txt");
}, 90_000);

test("merge speaks of a red branch once, goes on after Ctrl-C, and tells what landed while its daemon died", async () => {
  const { cli, repo, map } = project();
  await map("--branch", "row/{id}");
  const red = await cli.run("merge", "--job", "night", "--check", "echo 'it is red'; false");
  expect([red.code, red.stdout.match(/^ +it is red$/gm)?.length]).toEqual([1, 1]);
  expect(red.stdout).toMatch(/^ {2}brood merge \w{8} \w{8}$/m);
  expect((await cli.run("merge", "--job", "night", "--check", "true", "--dry-run")).stdout).toContain(
    "Would merge 2 of 2 on main",
  );

  const [reached, gate] = [cli.path("reached"), cli.path("gate")];
  const held = `touch ${reached}; until test -e ${gate}; do sleep 0.1; done`;
  const untilHeld = () => expect.poll(() => existsSync(reached), { timeout: 60_000 }).toBe(true);
  const [good, bad] = await cli.json("ps", "--job", "night");
  const left = cli.start(["merge", good.id, "--check", held]);
  await untilHeld();
  left.process.kill("SIGINT");
  expect(await left.done).toMatchObject({ code: 130, stderr: expect.stringContaining("the queue goes on") });
  cli.open();
  await expect.poll(() => existsSync(`${repo}/row-good.txt`), { timeout: 60_000 }).toBe(true);

  // The first lands when the batch is halved, and the daemon dies in the check of the other's mended work.
  for (const path of [reached, gate]) rmSync(path);
  await cli.run("run", "--cwd", repo, "--branch", "more", "--name", "more", "go");
  const check = `if git cat-file -e main:more.txt; then ${held}; else ${CHECK}; fi`;
  const stayed = cli.start(["merge", "more", bad.id, "--check", check, "--resolve", "--json"]);
  await untilHeld();
  process.kill(await cli.daemonPid(), "SIGKILL");
  cli.open();
  expect(jsonLines((await stayed.done).stdout)[0]).toMatchObject({ state: "merged", files: ["more.txt"] });
}, 120_000);
