import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Night, on, sh, verdict } from "../support/night.js";
import { isRunning } from "../support/processes.js";
import { readLog } from "../support/world.js";

/** VITEST_SEEDS=50 tries the seeds from 1 to 50. */
const SEEDS = Array.from({ length: Number(process.env.VITEST_SEEDS ?? 1) }, (_, at) => at + 1);
const TASKS = Array.from({ length: 40 }, (_, at) => at);

const failing = (message) => ({ error: { code: -32603, message } });
const task = (at) => `Make f${at}\\b`;
const done = { say: "Done." };

test.each(SEEDS)(
  "forty tasks land through a crash, a limit, an overflow, a flake, a reviewer's 401 and three kills, with nobody there (seed %i)",
  async (seed) => {
    const [drawn] = fc.sample(fc.shuffledSubarray(TASKS, { minLength: 8, maxLength: 8 }), { seed, numRuns: 1 });
    const [crash, limit, overflow, flake, unsigned, ...others] = drawn;
    const kills = others.sort((a, b) => a - b);
    const held = (at) => ({
      when: task(at),
      steps: [sh(`touch f${at} "$HOME/at${at}"; until test -e "$HOME/go${at}"; do sleep 0.05; done`), done],
    });
    const night = new Night({ "plan.md": TASKS.map((at) => `- [ ] t${at}: Make f${at}\n`).join("") }).agents({
      author: [
        on(`cut off[^]*${task(overflow)}`, `touch f${overflow}`),
        { when: task(overflow), steps: [failing("prompt is too long: maximum context length exceeded")] },
        { when: task(crash), steps: [sh(`mkdir "$HOME/crashed" && kill -9 $PPID; touch f${crash}`), done] },
        { when: task(limit), steps: [failing("You have exceeded your quota for this month.")] },
        ...kills.map(held),
        ...TASKS.map((at) => on(`(^|\n)${task(at)}`, `touch f${at}`)),
      ],
      judge: [
        { when: "cut off", steps: [verdict(true)] },
        { when: task(unsigned), steps: [failing("401 Unauthorized")] },
        { steps: [verdict(true)] },
      ],
      // A limit holds for its agent, so this one may be given any later task.
      other: [...kills.map(held), ...TASKS.map((at) => on(task(at), `touch f${at}`))],
    });
    night.settings({
      merge: { check: `test ! -e f${flake} || ! mkdir "$HOME/flaked" 2>/dev/null` },
      worktree: { setup: 'test "$TICKET" = not-stored-4711' },
    });
    const command = ["work", "plan.md", "--background", "--no-sandbox", "--review", "judge", "--fallback", "other"];
    const started = night.cli.start([...command, "--concurrency", "4"], {
      cwd: night.repo,
      env: { TICKET: "not-stored-4711" },
    });
    expect(await started.done).toMatchObject({ code: 0 });

    const daemons = [];
    const newDaemon = async () => {
      const pid = await night.cli.daemonPid().catch(() => undefined);
      return pid !== undefined && !daemons.includes(pid) && daemons.push(pid) > 0;
    };
    for (const at of kills) {
      await expect.poll(() => existsSync(night.cli.path(`at${at}`)), { timeout: 200_000 }).toBe(true);
      await expect.poll(newDaemon, { timeout: 60_000 }).toBe(true);
      process.kill(daemons.at(-1), "SIGKILL");
      night.cli.open(`go${at}`);
    }
    await expect.poll(() => night.files("brood-plan").length, { timeout: 200_000, interval: 500 }).toBe(41);
    expect(await night.run("wait", "--job", "plan")).toMatchObject({ code: 0 });
    expect(night.git("rev-list", "--count", "main..brood-plan")).toBe("40");
    expect(["crashed", "flaked"].filter((name) => existsSync(night.cli.path(name)))).toHaveLength(2);
    expect((await night.run("logs", `t${limit}`)).stdout).toContain("so other took over");

    expect(night.git("worktree", "list").split("\n")).toHaveLength(1);
    const starts = ["author", "judge", "other"].flatMap((agent) => readLog(night.cli.path(`${agent}.log`)).starts);
    expect(starts.filter(({ pid }) => isRunning(pid))).toEqual([]);
    const stored = readdirSync(night.cli.home).filter((name) => name.startsWith("brood.db"));
    expect(stored.filter((name) => readFileSync(join(night.cli.home, name)).includes("not-stored-4711"))).toEqual([]);
  },
  600_000,
);
