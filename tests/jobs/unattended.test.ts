import { chmodSync, existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { stopDaemon } from "../../src/supervisor/daemon/control.js";
import { authorWorld } from "../support/author.js";
import { Night, on, sh, verdict } from "../support/night.js";
import { isRunning } from "../support/processes.js";
import { commit, read, write } from "../support/repository.js";
import { readLog } from "../support/world.js";

const planOf = (count, after = "") =>
  Array.from(
    { length: count },
    (_, at) => `- [ ] t${at}: Make f${at}\n${at > 0 && after ? `  after: ${after}\n` : ""}`,
  ).join("");
const making = (count) => Array.from({ length: count }, (_, at) => on(`(^|\n)Make f${at}\\b`, `touch f${at}`));
const lines = (file) => (existsSync(file) ? readFileSync(file, "utf8").split("\n").length - 1 : 0);
const failing = (message) => ({ error: { code: -32603, message } });

function nightOf(plan, agents, settings = {}, files = {}) {
  const night = new Night({ "plan.md": plan, ...files }).agents(agents);
  return night.settings({ merge: { check: "true" }, work: { sandbox: false }, ...settings });
}

/** A step that kills the agent's process the first time that it is reached. */
const crashOnce = (name) => sh(`mkdir "$HOME/${name}" && kill -9 $PPID; :`);

describe("before any agent starts", () => {
  test("a check that needs packages is refused with its output and the setting, also with --background", async () => {
    const check = `${process.execPath} -e "require('left-pad')"`;
    const night = nightOf(planOf(2), { author: making(2) }, { merge: { check } }, { "package.json": "{}" });
    expect(await night.run("work", "plan.md", "--background")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(
        /merge\.check.*Cannot find module 'left-pad'.*Set worktree\.setup.*Nothing was started/s,
      ),
    });
    expect([
      night.prompts("author"),
      await night.json("jobs"),
      night.git("worktree", "list").split("\n").length,
    ]).toEqual([[], [], 1]);
  });

  test("a failing setup is refused, and so is a reviewer or a fallback that does not start", async () => {
    const night = nightOf(planOf(2), { author: making(2) }, { worktree: { setup: "echo No registry; exit 3" } });
    expect((await night.run("work", "plan.md")).stderr).toMatch(/worktree\.setup .* code 3.*No registry/s);
    const settings = JSON.parse(read(night.cli.home, "config.json"));
    night.settings({ worktree: {}, agents: { ...settings.agents, broken: { command: ["false"] } } });
    expect((await night.run("work", "plan.md", "--review", "broken")).stderr).toContain(
      "The reviewer broken does not start.",
    );
    expect((await night.run("work", "plan.md", "--fallback", "broken")).stderr).toContain(
      "The fallback broken does not start.",
    );
    expect(night.prompts("author")).toEqual([]);
  });

  test("a flake does not stop the night, and a tree that has passed is not tried again", async () => {
    const check = 'echo >> "$HOME/checks"; ! mkdir "$HOME/flaked" 2>/dev/null';
    const night = nightOf(
      planOf(2),
      { author: [{ steps: [failing("Your credit balance is too low")] }] },
      { merge: { check } },
    );
    expect(await night.run("work", "plan.md")).toMatchObject({
      stderr: expect.stringContaining("is flaky"),
      stdout: expect.stringContaining("2 failed"),
    });
    expect((await night.run("work", "plan.md")).stdout).toContain("2 failed");
    expect(lines(night.cli.path("checks"))).toBe(3);
  });

  test("the task that all others come after has to make the setup and the check pass", async () => {
    const turns = [on("test -e ready", "touch ready", "Mended."), ...making(3)];
    turns.unshift(on("(^|\n)Make f0", "echo : > setup.sh"));
    const night = nightOf(
      planOf(3, "t0"),
      { author: turns },
      { merge: { check: "test -e ready" }, worktree: { setup: "sh setup.sh" } },
    );
    const { code, stdout, stderr } = await night.run("work", "plan.md");
    expect([code, stderr + stdout]).toEqual([
      0,
      expect.stringMatching(/The first task has to make that pass.*3 landed/s),
    ]);
    expect(night.prompts("author")[0]).toContain("they do not yet");
  });
});

describe("a fault that several tasks share", () => {
  const breaks = 'touch f0 "$HOME/broken"';
  const works = '! test -e "$HOME/broken"';
  test.each([
    ["the setup", { worktree: { setup: works }, merge: { check: "true" } }, /worktree\.setup exited/],
    ["the branch's check", { merge: { check: works } }, /fails the check by itself/],
  ])("in %s pauses the job, tells the person, and the same command goes on", async (_, settings, reason) => {
    const notify = 'printf "%s\\n" "$BROOD_MESSAGE" >> "$HOME/told"';
    const night = nightOf(planOf(8), { author: [on("Make f0", breaks), ...making(8)] }, { ...settings, notify });
    const paused = await night.run("work", "plan.md", "--concurrency", "1");
    expect(paused.stdout).toMatch(/^blocked +t.*\n +The job was paused/m);
    expect(paused.stdout).toMatch(reason);
    expect(night.prompts("author").join()).not.toMatch(/Make f[67]/);
    await expect.poll(() => read(night.cli.folder, "told")).toContain("Job plan needs you");

    await night.cli.startProgram(["rm", "broken"]).done;
    expect(await night.run("work", "plan.md")).toMatchObject({ code: 0 });
    expect(night.files("brood-plan")).toHaveLength(9);
  });

  test("in signing in pauses it too", async () => {
    const night = nightOf(planOf(8), { author: [{ steps: [failing("401 Unauthorized: invalid API key")] }] });
    expect((await night.run("work", "plan.md", "--concurrency", "1")).stdout).toMatch(/5 blocked, 3 failed/);
    expect(night.prompts("author")).toHaveLength(3);
  });
});

describe("a passing fault", () => {
  test("is resumed with the task, three times, and then goes to the fallback", async () => {
    const night = nightOf(planOf(2), {
      author: [
        { when: "Make f0", steps: [crashOnce("once"), sh("touch f0"), { say: "Done." }] },
        { steps: [{ exit: 1 }] },
      ],
      other: [on("", "touch f1")],
    });
    expect(await night.run("work", "plan.md", "--fallback", "other")).toMatchObject({ code: 0 });
    expect((await night.run("logs", "t0")).stdout).toContain("It is resumed (1 of 3), after a failure (crashed)");
    expect((await night.run("logs", "t1")).stdout).toMatch(/\(3 of 3\).*so other took over/s);
    expect([night.prompts("author").length, night.prompts("other").length]).toEqual([6, 1]);
  });

  test("fails a plain run as before, and its retry after an overflow has a new session", async () => {
    const turns = [
      { when: "Your last run", steps: [{ say: "Done." }] },
      { steps: [failing("prompt is too long: maximum context length exceeded")] },
    ];
    const night = nightOf("", { author: turns });
    const [report] = await night.json("run", "Read it all");
    expect(report.error.kind).toBe("context_overflow");
    await night.run("retry", report.child);
    expect(await night.json("wait", report.child)).toMatchObject([{ state: "completed" }]);
    expect(readLog(night.cli.path("author.log")).sent("session/new")).toHaveLength(2);
  });

  test("an agent that dies as it starts is started again", async () => {
    const night = nightOf(planOf(1), { author: making(1) });
    const { agents } = JSON.parse(read(night.cli.home, "config.json"));
    const dying = 'case $PWD in */worktrees/*) mkdir "$HOME/died" && exit 9; esac; exec "$@"';
    night.settings({
      agents: { author: { ...agents.author, command: ["sh", "-c", dying, "sh", ...agents.author.command] } },
    });
    expect(await night.run("work", "plan.md")).toMatchObject({ code: 0 });
    expect((await night.run("logs", "t0")).stdout).toContain("It is resumed (1 of 3), after a failure (launch)");
  });

  test("a reviewer that keeps crashing is replaced by a fallback, but never by the author's own agent", async () => {
    const agents = { author: making(1), judge: [{ steps: [{ exit: 1 }] }], other: [{ steps: [verdict(true)] }] };
    const night = nightOf("", agents);
    const flags = ["--merge", "--review", "judge", "--fallback", "author", "--fallback", "other"];
    expect(await night.json("run", "Make f0", ...flags)).toMatchObject([
      { outcome: "landed", review: { agent: "other", approved: true } },
    ]);
    expect(Object.keys(agents).map((agent) => night.prompts(agent).length)).toEqual([1, 4, 1]);
  });
});

test("the machine is kept awake only while a job is live, and `daemon stop` leaves nothing that could start it again", async () => {
  const night = nightOf(planOf(1), { author: [{ steps: [{ hold: true }] }] });
  write(night.cli.folder, { "bin/caffeinate": '#!/bin/sh\necho $$ > "$HOME/awake"; shift; exec "$@"\n' });
  chmodSync(night.cli.path("bin/caffeinate"), 0o755);
  night.cli.env.PATH = `${night.cli.path("bin")}:${night.cli.env.PATH}`;
  await night.run("run", "--background", "No job");
  expect(existsSync(night.cli.path("awake"))).toBe(false);

  await night.run("work", "plan.md", "--background");
  await expect.poll(() => isRunning(night.cli.pidIn("awake"))).toBe(true);
  const restarters = async () =>
    (await night.cli.startProgram(["ps", "-A", "-ww", "-o", "args="]).done).stdout
      .split("\n")
      .filter((line) => line.includes(`restart.js ${night.cli.home}`));
  expect(await restarters()).toHaveLength(1);
  await night.run("daemon", "stop");
  expect([isRunning(night.cli.pidIn("awake")), await restarters()]).toEqual([false, []]);
});

test("a stop that follows a kill holds", async () => {
  const night = nightOf(planOf(1), { author: [{ steps: [{ hold: true }] }] });
  await night.run("work", "plan.md", "--background");
  await expect.poll(() => night.prompts("author")).toHaveLength(1);
  process.kill(await night.cli.daemonPid(), "SIGKILL");
  await stopDaemon(night.cli.home);
  await expect.poll(() => night.json("ps", "--all")).toMatchObject([{ state: "cancelled" }]);
});

test("tasks that all add a line at one place land with at most one mend each", async () => {
  const adding = Array.from({ length: 8 }, (_, at) => on(`Make f${at}`, `echo f${at} >> LOG`));
  const mend = on("These files conflict", "grep -v '^[<=>|]' LOG > new; mv new LOG");
  const night = nightOf(planOf(8), { author: [mend, ...adding] }, {}, { LOG: "Start\n" });
  expect(await night.run("work", "plan.md")).toMatchObject({ code: 0 });
  expect(night.git("show", "brood-plan:LOG").split("\n")).toHaveLength(9);
  expect(night.prompts("author").length).toBeLessThanOrEqual(15);
});

test("an author that loses the race for the branch again and again has not used up its tries", async () => {
  const { repo, land } = await authorWorld();
  const overtaken = (round) => (turn) => {
    write(turn.cwd, { "a.txt": `mine ${round}\n` });
    commit(repo, { "a.txt": `theirs ${round}\n` });
  };
  expect(await land([...[1, 2, 3, 4].map(overtaken), { "a.txt": "both\n" }])).toMatchObject({ outcome: "landed" });
});

describe("what is made ahead of need", () => {
  test("a task in the queue has neither a slot nor a process, and only a few that wait have a worktree", async () => {
    const night = nightOf(planOf(9), { author: [...making(2), { steps: [{ hold: true }] }] });
    night.settings({ merge: { check: `test ! -e f0 -a ! -e f1 || { ${night.pause("check")}; }` } });
    await night.run("work", "plan.md", "--background", "--concurrency", "2");
    await expect.poll(() => night.prompts("author").length).toBe(4);
    const { starts } = readLog(night.cli.path("author.log"));
    await expect.poll(() => starts.filter(({ pid }) => isRunning(pid)).length).toBe(2);
    await expect.poll(() => night.git("branch", "--list", "brood/*").split("\n").length).toBe(6);
    await night.run("cancel", "--job", "plan");
    expect(night.git("branch", "--list", "brood/*").split("\n")).toHaveLength(2);
  });

  test("no task begins while twice the concurrency waits in the queue", async () => {
    const night = nightOf(planOf(9), { author: making(9) });
    night.settings({ merge: { check: `! ls f? || { ${night.pause("check")}; }` } });
    await night.run("work", "plan.md", "--background", "--concurrency", "2");
    const waits = async () =>
      (await night.json("ps"))
        .map(({ waiting }) => waiting?.on)
        .sort()
        .join(" ");
    await expect.poll(waits).toMatch(/^(merge ){4,5}slot( slot){3,4}$/);
    night.cli.open("check");
    expect(await night.run("wait", "--job", "plan")).toMatchObject({ code: 0 });
  });

  test("a worktree is brought up to the branch, and is set up again only if its setup read what has changed", async () => {
    const setup = 'basename "$PWD" >> "$HOME/setups"; sh tools/build.sh';
    const files = { "tools/build.sh": "cat lib/in* > lib/out", "lib/input": "old", "src/a": "", ".gitignore": "out\n" };
    const ahead = (count) => `until test $(grep -vc scratch "$HOME/setups") -ge ${count}; do sleep 0.02; done`;
    const turns = [
      on("Make f0", `${ahead(2)}; touch src/f0`),
      on("Make f1", `${ahead(3)}; test -e src/f0 && echo new > lib/input`),
      on("Make f2", "cp lib/out src/f2"),
    ];
    const night = nightOf(
      planOf(3),
      { author: turns },
      { worktree: { setup }, merge: { check: "cmp lib/input lib/out" } },
      files,
    );
    expect(await night.run("work", "plan.md", "--concurrency", "1")).toMatchObject({ code: 0 });
    expect([night.git("show", "brood-plan:src/f2"), night.prompts("author").length]).toEqual(["new", 3]);
    const setups = read(night.cli.folder, "setups").split("\n");
    const tasks = await night.json("ps", "--all");
    const counts = ["t0", "t1", "t2"].map(
      (key) => setups.filter((name) => name === tasks.find((task) => task.key === key).id).length,
    );
    expect(counts).toEqual([1, 1, 2]);
  });
});

test("the last task of a job stops the check that is running, and one run serves both", async () => {
  const night = new Night({ "plan.md": planOf(2) });
  const late = on("Make f1", `until test -e ${night.cli.path("check.reached")}; do sleep 0.02; done; touch f1`);
  const check = `test ! -e f0 || test -e f1 || { ${night.pause("check")}; }`;
  night.agents({ author: [late, ...making(1)] }).settings({ merge: { check }, work: { sandbox: false } });
  expect(await night.run("work", "plan.md")).toMatchObject({ code: 0 });
  expect(night.git("reflog", "--format=%H", "brood-plan").split("\n")).toHaveLength(2);
  expect(night.git("worktree", "list").split("\n")).toHaveLength(1);
});

test("a fallback that has written the work does not stand in for its reviewer", async () => {
  const crashing = (...steps) => [{ steps: [...steps, { exit: 1 }] }];
  const night = nightOf("", {
    first: crashing(),
    writer: crashing(sh("touch f0")),
    last: making(1).map(({ steps }) => ({ steps })),
    judge: crashing(),
  });
  const [report] = await night.json(
    "run",
    "Make f0",
    "--merge",
    "--review",
    "judge",
    "--fallback",
    "writer",
    "--fallback",
    "last",
  );
  expect([report.error.message, night.prompts("writer").length]).toEqual([
    expect.stringContaining("The reviewer, judge"),
    4,
  ]);
});

test("a copy with an old date, over a file that the setup made and git ignores, is kept", async () => {
  const turns = [on("", "echo result > old; touch -t 200001010000 old; cp -p old out/a; mv old f0")];
  const night = nightOf(
    "",
    { author: turns },
    { worktree: { setup: "mkdir out; echo > out/a" } },
    { ".gitignore": "out\n" },
  );
  expect(await night.json("run", "Make f0", "--merge")).toMatchObject([
    { warnings: [expect.stringMatching(/out\/.*results/)] },
  ]);
});
