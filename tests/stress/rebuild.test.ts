import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { connectDaemon, DaemonLost } from "../../src/supervisor/daemon/client.js";
import { Night, on } from "../support/night.js";
import { commit, write } from "../support/repository.js";

/** VITEST_SEEDS=50 tries the seeds from 1 to 50. */
const SEEDS = Array.from({ length: Number(process.env.VITEST_SEEDS ?? 2) }, (_, at) => at + 1);
const KEYS = ["t0", "t1", "t2", "t3", "t4", "t5", "t6"];
const PLAN = KEYS.map((key) => `- [ ] ${key}: Make ${key}\n${key === "t3" ? "  after: t1\n" : ""}`).join("");

/** A kill comes as soon as the supervisor next starts that, if it does. */
const MOMENTS = [
  "commit-tree",
  "check began",
  "update-ref --stdin",
  "update-ref -m",
  "worktree remove",
  "read-tree -m",
];
const ACTS = ["drop", "drop", "drop", "put back", "person", "person", "rebase", "conflict", "squash"];
const scenario = fc.record({
  acts: fc.shuffledSubarray(ACTS, { minLength: ACTS.length }),
  draws: fc.array(fc.record({ pick: fc.nat(100), kill: fc.option(fc.constantFrom(...MOMENTS), { freq: 3 }) }), {
    minLength: ACTS.length,
    maxLength: ACTS.length,
  }),
});

test.each(SEEDS)(
  "through drops, rebases, squashes and kills, the branch is only ever at a commit that passed, and nobody's work is lost (seed %i)",
  async (seed) => {
    const [{ acts, draws }] = fc.sample(scenario, { seed, numRuns: 1, unbiased: true });
    const night = new Night({ "plan.md": PLAN, list: "" });
    const { cli, repo } = night;
    const trace = cli.path("trace");
    write(cli.folder, { trace: "" });
    const check = `echo check began >>${trace}; ! grep -q '^[<>]' list && echo passed $(git rev-parse HEAD) >>${trace}`;
    const making = (key) => on(`(^|\n)Make ${key}`, `echo ${key} > ${key}${key === "t2" ? "; echo t2 >> list" : ""}`);
    night.agents({ author: [on("conflict|cut off", "sed -i '/^[<=>]/d' list"), ...KEYS.map(making)] });
    night.settings({ merge: { check }, work: { sandbox: false } });
    expect(await night.run("work", "plan.md")).toMatchObject({ code: 0 });

    const connect = () => connectDaemon({ home: cli.home, cwd: repo, env: { ...cli.env, GIT_TRACE: trace } });
    let daemon = await connect();
    const tasks = () => daemon.api.jobTasks({ job: "plan" });
    const persons = [];
    function commitAsPerson(branch, files) {
      night.git("switch", branch);
      commit(repo, files);
      night.git("switch", "main");
      persons.push(...Object.keys(files));
    }

    async function interrupted(call, moment) {
      const seen = readFileSync(trace).length;
      const ended = call().then(
        () => true,
        (error) => error instanceof DaemonLost || Promise.reject(error),
      );
      const isDue = () => moment && readFileSync(trace).includes(moment, seen);
      while (!isDue() && !(await Promise.race([ended, pause(2)])));
      if (isDue()) {
        process.kill(daemon.hello.pid, "SIGKILL");
        await ended;
        await daemon.close();
        daemon = await connect();
      }
      for (const { child } of await tasks()) await daemon.api.wait({ id: child, settled: true });
    }

    const byPerson = new Set();
    for (const [at, act] of acts.entries()) {
      const { pick, kill } = draws[at];
      const choose = async (outcome) => {
        const some = (await tasks()).filter(
          (task) => task.outcome === outcome && (outcome === "dropped" || !night.files().includes(task.key)),
        );
        return some[pick % some.length]?.child;
      };
      if (act === "person") commitAsPerson("brood-plan", { [`person-${at}`]: "" });
      if (act === "person") byPerson.add(night.git("rev-parse", "brood-plan"));
      if (act === "conflict") commitAsPerson("main", { list: `main\n${readFileSync(join(repo, "list"), "utf8")}` });
      if (act === "rebase") commitAsPerson("main", { [`main-${at}`]: "" });
      if (act === "squash") night.git("merge", "--squash", "-X", "theirs", "brood-plan");
      if (act === "squash") night.git("commit", "--allow-empty", "-m", "So far");
      const id = act === "drop" ? await choose("landed") : act === "put back" && (await choose("dropped"));
      if (id)
        await interrupted(
          () => daemon.api[act === "drop" ? "drop" : "merge"]({ ids: [id], ...(act !== "drop" && { resolve: true }) }),
          kill,
        );
      else if (["conflict", "rebase", "squash"].includes(act)) await interrupted(() => daemon.api.rebase({}), kill);

      const files = night.files("brood-plan");
      for (const { key, child, outcome, commits = [] } of await tasks()) {
        expect(["landed", "dropped"], `${key} after ${act}`).toContain(outcome);
        expect(night.git("show", `${outcome === "landed" ? "brood-plan" : `brood/${child}`}:${key}`)).toBe(key);
        expect(files.includes(key), `${key} after ${act}`).toBe(outcome === "landed");
        for (const each of commits) expect(night.git("rev-list", "brood-plan")).toContain(each);
      }
    }
    await daemon.api.rebase({});
    const dropped = (await tasks()).filter(({ outcome }) => outcome === "dropped").map(({ child }) => `brood/${child}`);
    await daemon.close();
    expect(await cli.run("daemon", "stop")).toMatchObject({ code: 0 });

    const [log, ofMain] = [readFileSync(trace, "utf8"), night.git("rev-list", "main")];
    const tips = night.git("reflog", "--format=%H", "brood-plan").split("\n");
    expect(tips.filter((tip) => !log.includes(`passed ${tip}`) && !ofMain.includes(tip) && !byPerson.has(tip))).toEqual(
      [],
    );
    expect(night.files("brood-plan")).toEqual(expect.arrayContaining(persons));
    expect(
      night.git("for-each-ref", "--format=%(refname:short)", "refs/heads/brood/").split("\n").filter(Boolean),
    ).toEqual(dropped.sort());
    const inGit = readdirSync(join(repo, ".git"), { recursive: true, encoding: "utf8" });
    expect(inGit.filter((path) => /\.lock$|scratch-|brood-merge-/.test(path))).toEqual([]);
  },
  300_000,
);
