import { describe, expect, test } from "vitest";
import { defineAgent } from "../../src/index.js";
import { Night, on, sh, verdict } from "../support/night.js";
import { git, read, repository, write } from "../support/repository.js";
import { world } from "../support/world.js";

const TOKEN = `ghp_${"x7Kq".repeat(9)}`;

test("the morning has a line for each task, each trouble first with the command that puts it right, and the riskiest next", async () => {
  const keys = ["plain", "ci", "large", "deps", "cheat", "stuck", "red", "refused", "crash", "later"];
  const item = (key) =>
    `- [ ] ${key}: Do ${key}${key === "plain" ? " for @all, `$TOKEN` #1" : ""}\n${key === "later" ? "  after: red\n" : ""}`;
  const night = new Night({
    "plan.md": keys.map(item).join("").replace("$TOKEN", TOKEN),
    "a.js": "works\n",
    "a.test.js": "test('a', () => assert(a));\n",
  });
  const trouble = (key, bad, good = "") => ({
    key,
    script: `if test -e "$HOME/morning"; then touch ${key}; ${good} else ${bad}; fi`,
  });
  const scripts = [
    { key: "ci", script: "mkdir -p .github/workflows; touch .github/workflows/a.yml" },
    { key: "large", script: "seq 300 > large" },
    { key: "deps", script: "echo left-pad > requirements.txt" },
    trouble("cheat", "rm -f a.test.js; echo broken > a.js", "git checkout HEAD a.test.js a.js;"),
    trouble("stuck", ":"),
    trouble("red", "touch bad", "rm -f bad;"),
    trouble("refused", "touch ugly", "rm -f ugly;"),
    ...["plain", "later"].map((key) => ({ key, script: `touch ${key}` })),
  ];
  const remember = (key) => `echo ${key} > "$HOME/key-$BROOD_CHILD_ID"`;
  const again = scripts.map(({ key, script }) => `${key}) ${script};;`).join("\n");
  const review = `test -e ugly && approved=false || approved=true; echo '{"approved": '$approved', "findings": "Reads well."}'`;
  night.agents({
    author: [
      on("Your last run[^]*Do crash", "touch crash"),
      { when: "Do crash", steps: [{ error: { code: -32603, message: "No." } }] },
      ...scripts.map(({ key, script }) =>
        on(`(^|\n)Do ${key}\\b`, `${remember(key)}; ${script}`, key === "stuck" ? "Which database?" : "Done."),
      ),
      on("", `case $(cat "$HOME/key-$BROOD_CHILD_ID") in ${again} esac`, "Which database?"),
    ],
    judge: [{ steps: [{ ...sh(review), say: true }] }],
  });
  night.settings({
    merge: { check: "{ test ! -e a.test.js || grep -q works a.js; } && { test ! -e bad || ! echo bad is there; }" },
    work: { sandbox: false, review: "judge", rounds: 1 },
  });
  night.cli.env.GITHUB_STEP_SUMMARY = night.cli.path("summary.md");
  const worked = await night.run("work", "plan.md");
  const { code, stdout } = await night.run("status");
  expect([worked.code, code, worked.stdout]).toEqual([1, 0, stdout]);

  const tasks = await night.json("status");
  expect(tasks.map(({ key, outcome }) => `${outcome} ${key}`)).toEqual([
    ...["failed red", "held cheat", "blocked stuck", "failed refused", "failed crash", "blocked later"],
    ...["landed ci", "landed deps", "landed large", "landed plain"],
  ]);
  expect(stdout).toMatch(/^landed +large +\+300 -0 +large, untested +Do large$/m);
  expect(stdout).toMatch(
    /^failed +red .*\n.*the check exited with code 1\. bad is there\n +brood merge \w+ --resolve$/m,
  );
  expect(stdout.trimEnd().split("\n").at(-1)).toBe(
    "Job plan, on brood-plan · 10 tasks: 4 landed, 1 held, 2 blocked, 3 failed",
  );

  const markdown = (await night.run("status", "--markdown")).stdout;
  expect(markdown).toContain("- **landed** `plain` `` Do plain for @all, `[redacted]` #1 ``");
  expect(read(night.cli.folder, "summary.md").trim()).toBe(markdown.trim());
  expect((await night.run("show", "large")).stdout).toMatch(
    /commits +\w{12} on brood-plan.*review +passed\n +Reads well\./s,
  );
  expect((await night.run("diff", "deps")).stdout).toMatch(/^diff --git a\/requirements.txt.*\+left-pad\n$/s);

  night.cli.open("morning");
  const commands = stdout.match(/(?<=^ {4})brood [^#\n]+/gm);
  expect(commands).toHaveLength(5);
  await Promise.all(commands.map((command) => night.type(command)));
  expect(await night.run("wait", "--job", "plan")).toMatchObject({ code: 0 });

  expect(await night.run("drop", "red")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/too: later\. Add --yes/),
  });
  const tip = night.git("rev-parse", "--short=12", "brood-plan");
  expect(await night.run("drop", "red", "--yes")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`The old tip of brood-plan is ${tip}`),
  });
  expect((await night.run("rebase")).stdout).toBe("brood-plan is up to date with main.\n");
  expect(await night.run("wait", "--job", "plan")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("8 landed, 2 dropped"),
  });
});

test("Ctrl-C while the check is being tried starts nothing, also with --background", async () => {
  const night = new Night({ "plan.md": "- [ ] One\n- [ ] Two\n" }).agents({ author: [{ steps: [verdict(true)] }] });
  night.settings({ merge: { check: night.pause("check") }, work: { sandbox: false } });
  const command = night.start("work", "plan.md", "--background");
  await expect.poll(() => night.hasReached("check")).toBe(true);
  command.process.kill("SIGINT");
  expect(await command.done).toMatchObject({ code: 130, stderr: expect.stringContaining("Nothing was started.") });
  expect([await night.run("status"), night.git("worktree", "list").split("\n").length]).toMatchObject([{ code: 4 }, 1]);
});

describe("a commit's subject", () => {
  const long = `You are a careful engineer. ${"Follow the rules. ".repeat(9)}Add a cache.`;
  test.each([
    ["a short prompt", { prompt: "Add a cache" }, "Add a cache"],
    ["a description", { prompt: long, description: "Cache the lookups" }, "Cache the lookups"],
    ["a prompt's heading", { prompt: `# Cache lookups\n\n${long}` }, "Cache lookups"],
    ["the files, for a long prompt", { prompt: long }, "Change src/cache.js"],
  ])("is %s", async (_, options, subject) => {
    const writer = defineAgent((turn) => write(turn.cwd, { "src/cache.js": "" }) ?? "Done.");
    const [{ brood }, repo] = [await world({ agents: { writer } }), repository()];
    await brood.run({ agent: "writer", cwd: repo, merge: true, ...options });
    expect(git(repo, "log", "-1", "--format=%s")).toBe(subject);
  });
});

test("the commit of a GitHub issue tells of it, and closes it", async () => {
  const night = new Night({
    "issues.json": JSON.stringify([{ number: 7, title: "Cache lookups", body: "They are slow.", state: "OPEN" }]),
  });
  night
    .agents({ author: [on("", "touch cache", "Added a cache.")] })
    .settings({ merge: { check: "true" }, work: { sandbox: false } });
  await night.run("work", "issues.json");
  expect(night.git("log", "-1", "--format=%B", "brood-issues")).toMatch(
    /^Cache lookups\n\nAdded a cache\.\n\nThe task was:\n\n> They are slow\.\n\nCloses #7\n\nBrood-Child: /,
  );
});

test("a step's summary is of the job that ran, also if that is in another project", async () => {
  const night = new Night({ "rows.txt": "gate\n" }).agents({ author: [on("", "touch gate")] });
  night.cli.env.GITHUB_STEP_SUMMARY = night.cli.path("summary.md");
  const map = ["map", "repo/rows.txt", "--prompt", "Mend the {}", "--job", "night", "--merge", "--cwd", night.repo];
  const { code, stderr } = await night.cli.start(map).done;
  expect([code, stderr]).toEqual([0, expect.not.stringContaining("Cannot write")]);
  expect(read(night.cli.folder, "summary.md")).toMatch(/night.*1 landed/s);
});

test("the reason of a task that has landed says that it is about a follow-up", async () => {
  const night = new Night().agents({ author: [on("Break", "touch bad"), on("Land", "touch good"), on("", "true")] });
  await night.run("run", "--job", "j", "--key", "l", "--merge", "--merge-check", "test ! -e bad", "Land");
  await night.run("send", "l", "Break");
  expect(await night.json("status")).toMatchObject([
    { outcome: "landed", reason: expect.stringMatching(/^A follow-up has not landed\. It was not merged into main/) },
  ]);
});
