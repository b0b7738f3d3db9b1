import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Cli } from "../../support/cli.js";
import { git, read, repository } from "../../support/repository.js";

const TICKETS = ["T-1", "T-2", "T-3", "T-4"];
const KILLS = 20;

test("the pipeline, killed 20 times, prompts no completed step again and merges nothing twice", async () => {
  const cli = new Cli("home");
  git(cli.folder, "init", "project", "--initial-branch=main");
  const project = repository(undefined, cli.path("project"));
  const start = () => cli.startProgram([process.execPath, resolve("examples/pipeline.mjs"), cli.folder]);
  const turnsOf = (ticket) => read(cli.folder, "turns.log").split(`${ticket}\n`).length - 1;
  /** How many turns each ticket had had when its work was first seen on the branch. */
  const turnsAtLanding = new Map();
  const noteLandings = () => {
    for (const ticket of git(project, "ls-tree", "--name-only", "main").match(/T-\d/g) ?? [])
      if (!turnsAtLanding.has(ticket)) turnsAtLanding.set(ticket, turnsOf(ticket));
  };

  // Each ticket gets its share of the kills, however slow the machine. What is asserted holds wherever they fall.
  const delays = fc.sample(fc.noBias(fc.nat(500)), { seed: 16, numRuns: KILLS });
  for (const [kill, delay] of delays.entries()) {
    const ticket = Math.floor((kill * TICKETS.length) / KILLS);
    const running = start();
    await expect.poll(() => running.output.stderr || running.output.stdout).toContain(TICKETS[ticket - 1] ?? "Working");
    await Promise.race([sleep(delay), running.done]);
    running.process.kill("SIGKILL");
    await running.done;
    noteLandings();
  }
  const stdout = `Working on the tickets.\n${TICKETS.map((ticket) => `${ticket}: merged, low risk\n`).join("")}`;
  expect(await start().done).toEqual({ code: 0, stderr: "", stdout });
  noteLandings();
  expect(await start().done).toEqual({ code: 0, stderr: "", stdout });

  expect(TICKETS.map(turnsOf)).toEqual(TICKETS.map((ticket) => turnsAtLanding.get(ticket)));
  expect(git(project, "log", "--reverse", "--format=", "--name-only").match(/T-\d/g)).toEqual(TICKETS);
  expect(git(project, "rev-list", "--count", "main")).toBe(String(TICKETS.length + 1));
  expect(git(project, "status", "--porcelain")).toBe("");
}, 240_000);
