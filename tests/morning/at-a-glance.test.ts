import { expect, test } from "vitest";
import { Night, on, sh, verdict } from "../support/night.js";

const spending = (usage: object, ...steps: object[]) => [{ steps: [{ usage }, ...steps] }];

test("status and ps say what each task is waiting on, from its setup to its review", async () => {
  const night = new Night({ "plan.md": "- [ ] one: Do one\n- [ ] two: Do two\n  after: one\n" });
  night.agents({
    author: [on("", "touch $BROOD_CHILD_ID")],
    judge: [{ steps: [sh(night.pause("review")), verdict(true)] }],
  });
  const setup = `test ! -e ${night.cli.path("started")} || { ${night.pause("setup")}; }`;
  night.settings({ work: { sandbox: false, review: "judge" } });
  night.settings({ worktree: { setup }, merge: { check: `touch ${night.cli.path("started")}` } });

  const started = await night.run("work", "plan.md", "--background", "--check", night.pause("check"));
  expect(started.stdout).toBe("Working in the background. To see where each task stands: brood status\n");
  for (const [step, phrase] of [
    ["setup", "waiting on its worktree's setup"],
    ["check", "at the check"],
    ["review", "at the review"],
  ]) {
    await expect.poll(async () => (await night.run("ps")).stdout).toMatch(new RegExp(`one +background +${step} `));
    const { stdout } = await night.run("status");
    expect(stdout).toMatch(new RegExp(`one +${phrase} +Do one\n.*two +waiting on earlier tasks +Do two`));
    night.cli.open(step);
  }
  expect(await night.run("wait", "--job", "plan")).toMatchObject({ code: 0 });
});

test("a task that is given again before it ever began is still waiting", async () => {
  const night = new Night({ "plan.md": "- [ ] one: Do one\n- [ ] two: Do two\n  after: one\n" });
  night.agents({ author: [on("", `${night.pause("work")}; touch $BROOD_CHILD_ID`)] });
  night.settings({ merge: { check: "true" }, work: { sandbox: false } });
  const outcomes = async () => (await night.json("status")).map(({ outcome }) => outcome);
  await night.run("work", "plan.md", "--background");
  await expect.poll(outcomes).toEqual(["working", "waiting"]);
  await night.run("cancel", "--job", "plan");
  await night.run("work", "plan.md", "--background");
  expect(await outcomes()).toEqual(["working", "waiting"]);

  night.cli.open("work");
  expect((await night.run("wait", "--job", "plan")).stderr).toContain("2 landed");
});

test("a job's cost says whose work it leaves out, and a test that has gone is named", async () => {
  const tests = "test('a', () => assert(a));\n";
  const night = new Night({ "plan.md": "- [ ] one: Do one\n", "a.test.js": tests, "b.test.js": tests });
  night.agents({
    author: spending({ inputTokens: 10 }, sh("rm b.test.js"), { say: "Done." }),
    judge: spending({ costUsd: 0.25 }, verdict(true)),
  });
  night.settings({ merge: { check: "true" }, work: { sandbox: false, review: "judge" } });

  const { stdout } = await night.run("work", "plan.md");
  expect(stdout).toMatch(
    /^landed +one .*changes-tests +10 tokens .*\n {4}b\.test\.js:1: the test "a" is removed, with its file$/m,
  );
  expect(stdout).toContain("1 landed · 10 tokens, $0.25 without the unknown cost of author");
  expect((await night.run("status", "--markdown")).stdout).toMatch(
    /unknown cost of `author`.*Gates: guard passed, review passed, the branch's check passed\n.*is removed.*\*changes-tests\* means/s,
  );
  expect((await night.run("jobs")).stdout).toContain("without the unknown cost of author");
  expect(await night.json("jobs")).toMatchObject([{ uncounted: ["author"] }]);
});

test("a reviewer that the budget cannot count is named, and the advised command lands the task", async () => {
  const night = new Night({ "plan.md": "- [ ] one: Do one\n" });
  night.agents({
    author: spending({ costUsd: 0.25 }, sh("touch one"), { say: "Done." }),
    judge: [{ steps: [verdict(true)] }],
  });
  night.settings({ merge: { check: "true" }, work: { sandbox: false, review: "judge" } });

  const { stdout, stderr } = await night.run("work", "plan.md", "--max-cost", "5");
  expect(stderr).toContain("It stops once it has cost $5.");
  expect(stdout).toMatch(
    /The reviewer, judge, does not tell its cost.*Run the job's command again with another limit, such as --timeout\./s,
  );
  expect(await night.run("work", "plan.md", "--timeout", "1h")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^landed +one/),
  });
});

test("the summary of a wait gives a command once, whatever the number of its reasons", async () => {
  const night = new Night({ "plan.md": "- [ ] stuck: Do stuck\n- [ ] crash: Do crash\n" });
  night.agents({ author: [{ when: "Do crash", steps: [{ error: { code: -32603, message: "No." } }] }, on("", ":")] });
  night.settings({ merge: { check: "true" }, work: { sandbox: false } });
  await night.run("work", "plan.md");

  expect((await night.run("wait", "--job", "plan")).stderr).toMatch(
    /To have the 1 try again instead:\nTo go on with the 1 that did not complete:\n {2}brood retry --job plan\n$/,
  );
});

test("a task that was dropped still says what a gate had against it", async () => {
  const night = new Night({ "plan.md": "- [ ] one: Do one\n", "a.test.js": "test('a', () => assert(a));\n" });
  night.agents({ author: [on("", "rm -f a.test.js; touch broken")] });
  night.settings({ merge: { check: "test ! -e a.test.js || test ! -e broken" }, work: { sandbox: false } });
  const { stdout } = await night.run("work", "plan.md");
  await night.type(/brood drop \w+/.exec(stdout)[0]);

  expect((await night.run("status")).stdout).toMatch(/^dropped +one .*\n {4}The guard objects to a\.test\.js:1/);
});
