import { existsSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { defineAgent } from "../../src/index.js";
import { Night, on } from "../support/night.js";
import { commit, git, read, repository, write } from "../support/repository.js";
import { world } from "../support/world.js";

const PLAN = `Keep it small.\r
\r
- [ ] one: Make one\r
      check: test -e one\r
- [ ] two: Make two\r
      after: one\r
- [ ] three: Make three\r
- [x] Make none\r
`;

function nightOf(turns, plan = PLAN) {
  const night = new Night({ "plan.md": plan }).agents({ author: turns });
  return night.settings({ merge: { check: "! test -e bad" }, work: { sandbox: false } });
}

test("a plan's tasks land on its branch in order, each ticked in its own commit, and a second night redoes none", async () => {
  const night = nightOf([
    on("\nMake two", "test -e one && touch two"),
    on("\nMake one", "touch one; echo '- [ ] More' >> plan.md"),
    on("\nMake three", "touch three; rm plan.md"),
  ]);
  const dry = await night.json("work", "plan.md", "--dry-run");
  expect(dry.map(({ key, after, outcome }) => [key, after, outcome].join())).toEqual([
    "one,,waiting",
    "two,one,waiting",
    "three,,waiting",
  ]);
  expect(await night.json("ps", "--all")).toEqual([]);

  const { code, stdout, stderr } = await night.run("work", "plan.md");
  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(/3 tasks to do\. Left out: 1 finished.*after: one.*landed {4}two: Make two/s),
  ]);
  expect(stdout).toMatch(/^landed +two .*Make two$.*3 tasks: 3 landed/ms);
  expect(night.prompts("author")).toEqual(Array(3).fill(expect.stringContaining("Keep it small.")));
  expect(`${night.git("show", "brood-plan:plan.md")}\r\n`).toBe(PLAN.replaceAll("[ ]", "[x]"));
  expect(
    night.git("log", "-p", "--grep=^Make two", "--format=", "brood-plan", "--", "plan.md").match(/^\+- .*/gm),
  ).toEqual(["+- [x] two: Make two"]);
  expect(read(night.repo, "plan.md")).toBe(PLAN);

  await night.run("prune", "--older-than", "0");
  expect(await night.json("jobs")).toEqual([]);
  expect(await night.run("work", "plan.md")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("3 landed before"),
  });
  expect(night.prompts("author")).toHaveLength(3);
});

test("run again, it gives edited text to what has not landed, takes up new tasks, and lets go of those that are gone", async () => {
  const night = nightOf([
    on("\nMake one well", "rm bad"),
    on("\nMake two", "touch two"),
    on("\nMake one", "touch one bad"),
    on("\nMake four", "touch four"),
    on("", ":"),
  ]);
  const first = await night.run("work", "plan.md");
  expect([first.code, first.stdout]).toEqual([
    1,
    expect.stringMatching(/blocked +two.*It comes after one, which has not landed.*2 blocked, 1 failed/s),
  ]);
  write(night.repo, {
    "plan.md": PLAN.replace("Make one", "Make one well").replace("three: Make three", "four: Make four"),
  });
  const { code, stdout } = await night.run("work", "plan.md", "--json");
  const tasks = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect([code, tasks.map(({ title, outcome }) => `${title} ${outcome}`)]).toEqual([
    0,
    ["Make one well landed", "Make two landed", "Make four landed"],
  ]);
});

test("a blocked task starts after a restart, once a person has landed the one before it", async () => {
  const night = nightOf([on("\nMake two", "touch two"), on("\nMake one", "touch one bad"), on("", ":")]);
  await night.run("work", "plan.md", "--only", "two");
  await night.run("daemon", "stop");
  night.settings({ merge: {} });
  expect(await night.json("merge", "one", "--check", "true")).toMatchObject([{ state: "merged" }]);
  await night.run("wait", "--job", "plan");
  expect((await night.json("ps", "--all")).map(({ key, state }) => `${key} ${state}`)).toEqual([
    "one completed",
    "two completed",
  ]);
});

test("it is refused without a check, with a faulty setting, or where the sandbox cannot work, and starts nothing", async () => {
  const night = new Night({ "plan.md": PLAN }).agents({ author: [on("", ":")] });
  expect(await night.run("work", "plan.md")).toMatchObject({ code: 2, stderr: expect.stringContaining("brood init") });
  night.settings({ work: { maxcost: 5 } });
  expect(await night.run("work", "plan.md")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('did you mean "maxCost"'),
  });
  night.settings({ work: {} });
  write(night.repo, { ".brood/config.json": '{ "work": { "sandbox": false } }' });
  expect(await night.run("work", "plan.md")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not trusted, and sets work.sandbox"),
  });
  expect(await night.json("ps", "--all")).toEqual([]);

  const { brood } = await world();
  await expect(brood.work("plan.md", { cwd: repository({ "plan.md": PLAN }), mergeCheck: "true" })).rejects.toThrow(
    "sandbox",
  );
});

test("`map` reads a plan in the same way, and an export's fields are its placeholders", async () => {
  const night = nightOf([{ steps: [{ echo: true }] }]);
  write(night.repo, { "jira.csv": "Summary,Issue key,Status\nDig,G-1,Done\nSow,G-2,To Do\n" });
  expect(await night.json("map", "jira.csv", "-p", "{Issue key}: {summary}")).toMatchObject([
    { text: expect.stringMatching(/^G-2: Sow\n/) },
  ]);
  const reports = await night.json("map", "plan.md", "-p", "Think: {title}", "--check", "true", "--job", "all");
  expect(reports.map(({ outcome }) => outcome).sort()).toEqual(["blocked", "completed", "failed"]);
});

test("each night has its own budget, a task's `allow` lets it remove a test, and two plans of one name have two jobs", async () => {
  const files = { "test/old.sh": "test -e old\n", old: "", "test/new.sh": "true\n" };
  const cwd = repository({
    ...files,
    "a/tasks.md": "- [ ] 1. Drop\n  allow: test/old.sh\n",
    "b/tasks.md": "- [ ] 1. Add\n",
  });
  const author = defineAgent(async function* (turn) {
    yield { kind: "usage", usage: { costUsd: 1 } };
    if (turn.text.startsWith("Drop")) git(turn.cwd, "rm", "old", "test/old.sh");
    else write(turn.cwd, { [turn.id]: "" });
    return "Done.";
  });
  const { brood } = await world({ agents: { author }, work: { agent: "author", sandbox: false, maxCost: 1.5 } });
  const options = { cwd, mergeCheck: "cat test/*.sh | sh -e", message: "chore: {title}" };
  expect(await brood.work("a", options)).toMatchObject([
    { job: "tasks", outcome: "landed", evidence: "changes-tests" },
  ]);
  expect(await brood.work("b/tasks.md", options)).toMatchObject([{ job: "tasks-2", outcome: "landed" }]);
  commit(cwd, { "b/tasks.md": "- [ ] 1. Add\n- [ ] 2. More\n" });
  expect(await brood.work("b/tasks.md", options)).toMatchObject([{ outcome: "landed" }, { outcome: "landed" }]);
  expect(git(cwd, "log", "-1", "--format=%s", "brood-tasks-2")).toBe("chore: More");
});

test("`brood plan` has its agent mend a draft that cannot be run, overwrites no file, and starts nothing more", async () => {
  const draft = (after, more = {}) => ({
    say: JSON.stringify({
      tasks: [
        { key: "a", title: "Dig", check: "true" },
        { key: "b", title: "Sow", after, check: "true", ...more },
      ],
    }),
  });
  const night = new Night().agents({
    author: [
      { when: "cannot be run", steps: [draft(["a"])] },
      { when: "not JSON that is valid", steps: [draft(["c"])] },
      { steps: [draft(["a"], { allow: ["**"] })] },
    ],
  });
  expect(await night.run("plan", "Grow beans")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("brood work plan.md"),
  });
  expect(read(night.repo, "plan.md")).toBe(
    "- [ ] a: Dig\n      check: true\n- [ ] b: Sow\n      after: a\n      check: true\n",
  );
  expect(await night.run("plan", "Grow peas")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("exists already"),
  });
  expect([(await night.json("ps", "--all")).length, existsSync(`${night.repo}/.git/worktrees`)]).toEqual([1, false]);
});

describe("from one night to the next", () => {
  const TWO = "- [ ] a: a\n- [ ] b: b\n  after: a\n";

  /** Its author makes the file that its task is named after, unless that is among the `failing`. */
  async function nights(files = { "plan.md": TWO }) {
    const [cwd, seen, failing] = [repository(files), [], new Set()];
    const author = defineAgent((turn) => {
      const name = /(\w+)$/.exec(turn.text)[1];
      seen.push(
        `${name} in ${readdirSync(turn.cwd)
          .filter((file) => !file.includes("."))
          .join("")}`.trim(),
      );
      if (failing.has(name)) throw new Error("No.");
      write(turn.cwd, { [name]: turn.id });
      return "Done.";
    });
    const { brood } = await world({ agents: { author }, work: { agent: "author", sandbox: false, mergeCheck: "" } });
    const work = async (options = {}) =>
      (await brood.work("plan.md", { cwd, ...options })).map(({ key, outcome }) => `${key} ${outcome}`);
    return { brood, cwd, seen, failing, work };
  }

  test("work whose branch was deleted is done anew, and work that was squashed is not", async () => {
    const { cwd, seen, work } = await nights({ ".gitignore": "plan.md" });
    write(cwd, { "plan.md": TWO });
    await work({ only: ["a"] });
    git(cwd, "branch", "-D", "brood-plan");
    await work();
    git(cwd, "merge", "--squash", "brood-plan");
    git(cwd, "commit", "-m", "Both");
    git(cwd, "branch", "-D", "brood-plan");
    expect([await work(), seen]).toEqual([
      ["a landed", "b landed"],
      ["a in", "a in", "b in a"],
    ]);
  });

  test("a branch that was merged is moved up, and --fresh with --only redoes just that task", async () => {
    const { cwd, seen, work } = await nights();
    await work();
    await work({ fresh: true, only: ["b"] });
    git(cwd, "merge", "brood-plan");
    commit(cwd, { m: "", "plan.md": `${read(cwd, "plan.md")}- [ ] c: c\n` });
    await work();
    expect([seen, git(cwd, "show", "brood-plan:plan.md")]).toEqual([
      ["a in", "b in a", "b in ab", "c in abm"],
      expect.not.stringContaining("[ ]"),
    ]);
  });

  test("a blocked task that was cancelled, not chosen or ticked does not start by itself", async () => {
    const { brood, cwd, seen, failing, work } = await nights({ "plan.md": `${TWO}- [ ] c: c\n  after: a\n` });
    failing.add("a");
    await work();
    await (await brood.get((await brood.job("plan", { cwd }).tasks())[1].child)).cancel();
    expect(await brood.job("plan", { cwd }).tasks()).toMatchObject([
      {},
      { outcome: "cancelled" },
      { outcome: "blocked" },
    ]);
    failing.clear();
    expect(await work({ only: ["a"] })).toEqual(["a landed", "b cancelled", "c cancelled"]);
    write(cwd, { "plan.md": "- [x] a: a\n- [-] b: b\n" });
    expect([await work(), seen]).toEqual([["a landed"], ["a in", "a in"]]);
  });

  test("a key that has landed with another text is named, and so is another job that has landed the same tasks", async () => {
    const night = nightOf([on("", "touch $BROOD_CHILD_ID")], "- [ ] Add tests\n  for uploads\n");
    await night.run("map", "plan.md", "-p", "{task}", "--merge", "--into", "brood-plan");
    write(night.repo, { "plan.md": "- [ ] Add tests\n  for billing\n", "todo.md": read(night.repo, "plan.md") });
    expect((await night.run("work", "plan.md")).stderr).toMatch(
      /1 landed before.*another text, and are not done again: add-tests/s,
    );
    expect((await night.run("work", "todo.md", "--dry-run")).stderr).toContain("The job plan has landed these already");
  });
});
