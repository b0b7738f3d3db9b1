// Random graphs of tasks, some of which fail at first, under a daemon that is killed. VITEST_SEEDS says how many.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Random } from "../../scripts/chaos/random.mjs";
import { Night, on } from "../support/night.js";

const SEEDS = Array.from({ length: Number(process.env.VITEST_SEEDS ?? 2) }, (_, at) => at + 1);
const TASKS = 10;

test.each(SEEDS)(
  "no task starts before those it comes after have landed, and none waits for ever (seed %i)",
  async (seed) => {
    const random = new Random(`order ${seed}`);
    const keys = Array.from({ length: TASKS }, (_, at) => `t${at}`);
    const tasks = keys.map((key, at) => ({
      key,
      after: keys.slice(0, at).filter(() => random.oneIn(4)),
      fails: random.oneIn(4),
    }));
    const plan = tasks.toReversed().map(({ key, after }) => `- [ ] ${key}: Do ${key};\n  after: ${after.join(", ")}\n`);
    const night = new Night({ "plan.md": plan.join("") });
    const [log, mended] = [night.cli.path("starts"), night.cli.path("mended")];
    const turns = tasks.map(({ key, after, fails }) => {
      const looks = after.map(
        (earlier) => `git cat-file -e brood-plan:${earlier} && test -e ${earlier} || echo early ${key} >> ${log}`,
      );
      const work = fails ? `touch ${key} bad; ! test -e ${mended} || rm bad` : `touch ${key}`;
      return on(`\nDo ${key};`, [...looks, `echo ${key} >> ${log}`, work].join("; "));
    });
    night.agents({ author: [...turns, on("", `! test -e ${mended} || rm -f bad`)] });
    night.settings({ merge: { check: "! test -e bad" }, work: { sandbox: false, concurrency: 3 } });
    const starts = () => (existsSync(log) ? readFileSync(log, "utf8").split("\n").slice(0, -1) : []);

    /** Starts the night, kills the daemon once a few more tasks have begun, and gives the tasks when all is quiet. */
    async function killedNight() {
      const enough = starts().length + random.between(1, 3);
      await night.run("work", "plan.md", "--background");
      await expect
        .poll(async () => starts().length >= enough || (await night.json("ps")).length === 0, { interval: 100 })
        .toBe(true);
      process.kill(await night.cli.daemonPid(), "SIGKILL");
      await night.run("wait", "--job", "plan");
      await expect
        .poll(async () => (await night.run("wait", "--job", "plan")).stderr)
        .not.toMatch(/\d (waiting|working)/);
      const events = await night.json("events", "--job", "plan");
      return new Map(events.flatMap(({ task }) => (task ? [[task.key, task]] : [])));
    }

    const first = await killedNight();
    for (const { after, outcome, reason } of first.values()) {
      if (outcome === "blocked")
        expect(
          after.map((key) => first.get(key).outcome),
          reason,
        ).toContainEqual(expect.not.stringMatching("landed"));
    }
    night.cli.open("mended");
    await killedNight();
    const last = await night.json("work", "plan.md");
    expect(last.map(({ outcome }) => outcome)).toEqual(Array(TASKS).fill("landed"));
    expect(starts().filter((line) => line.startsWith("early"))).toEqual([]);
    expect(night.git("show", "brood-plan:plan.md")).not.toContain("[ ]");
    expect([night.git("rev-list", "--count", "main..brood-plan"), readdirSync(night.cli.path("worktrees"))]).toEqual([
      `${TASKS}`,
      [".gitignore"],
    ]);
  },
);
