import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Cli } from "../support/cli.js";
import { isRunning } from "../support/processes.js";
import { git, read, repository, traces } from "../support/repository.js";
import { scratch, world } from "../support/world.js";

/** A repository whose first checkout hangs in a filter, which writes its pid to `file`. */
function hanging(file: string): string {
  const repo = repository({ ".gitattributes": "a.txt filter=slow\n", "a.txt": "a\n" });
  const hang = `echo $$ > ${file}.part; mv ${file}.part ${file}; exec sleep 600`;
  git(repo, "config", "filter.slow.smudge", `if [ -e ${file} ]; then cat; else ${hang}; fi`);
  return repo;
}

test("git and its filter end with a daemon that is killed during a checkout, and the run goes on", async () => {
  const cli = new Cli().agents({ one: [{ say: "done" }] });
  const repo = hanging(cli.path("pid"));
  await cli.background("one", "--worktree", "--cwd", repo);
  await expect.poll(() => existsSync(cli.path("pid"))).toBe(true);
  process.kill(await cli.daemonPid(), "SIGKILL");
  await expect.poll(() => isRunning(cli.pidIn("pid"))).toBe(false);
  expect(await cli.json("wait", "one")).toMatchObject([{ state: "completed" }]);
  expect(traces(repo)).toEqual([]);
});

test("a cancel during a checkout ends its filter, and leaves nothing", async () => {
  const folder = scratch();
  const repo = hanging(join(folder, "pid"));
  const child = await (await world()).brood.spawn({ prompt: "go", cwd: repo, worktree: true, background: true });
  await expect.poll(() => existsSync(join(folder, "pid"))).toBe(true);
  await child.cancel();
  expect([(await child.wait()).worktree, traces(repo)]).toEqual([undefined, []]);
  expect(isRunning(Number(read(folder, "pid")))).toBe(false);
});
