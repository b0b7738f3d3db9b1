// Law 8. Only what was judged lands.
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Night, on, sh, verdict } from "../support/night.js";
import { commit, read, write } from "../support/repository.js";

const REVIEWED = ["--review", "critic", "--merge"];
const approving = [{ steps: [verdict(true)] }];
/** Refuses a diff that adds this text. */
const refusing = (text) => [{ when: `\\n\\+${text}`, steps: [verdict(false, `Take out ${text}.`)] }, ...approving];

describe("what lands", () => {
  test("is what the reviewer approved, though a file is rewritten during the review", async () => {
    const night = new Night();
    night.agents({
      author: [on("task", "echo good > a.txt")],
      critic: [{ steps: [sh(night.pause("review")), verdict(true)] }],
    });
    const running = night.start("run", "task", "--name", "it", ...REVIEWED, "--json");
    await expect.poll(() => night.hasReached("review")).toBe(true);
    const { worktree } = await night.cli.until("it");
    write(worktree.path, { "a.txt": "unseen\n" });
    night.cli.open("review");
    const report = JSON.parse((await running.done).stdout);
    expect(read(night.repo, "a.txt")).toBe("good\n");
    expect(report).toMatchObject({ outcome: "landed", worktree });

    expect((await night.run("diff", "it")).stdout).toContain("-good\n+unseen\n");
    expect(await night.json("merge", "it")).toMatchObject([{ state: "merged" }]);
    expect(night.prompts("critic")).toEqual([expect.stringContaining("+good"), expect.stringContaining("+unseen")]);
  });

  test("is one commit with one parent, so nothing that the author took back is in the history", async () => {
    const identity = "git -c user.name=a -c user.email=a@localhost";
    const night = new Night().agents({
      author: [
        on("did not approve", `git rm -q key; ${identity} commit -qm 'Take it out'`),
        on("task", `echo SECRET > key; echo A > a.txt; git add .; ${identity} commit -qm 'Add it'`),
      ],
      critic: refusing("SECRET"),
    });
    expect(await night.run("run", "task", ...REVIEWED)).toMatchObject({ code: 0 });
    expect(night.git("log", "--format=%p", "main").split("\n")).toEqual([night.git("rev-parse", "--short", "main^")]);
    expect(night.git("log", "--all", "-p")).not.toContain("SECRET");
    expect(night.git("log", "-1", "--format=%b")).toContain("* Add it\n* Take it out");
  });

  test("has nothing that the check wrote, edited or removed", async () => {
    const night = new Night().agents({ author: [on("task", "echo A > a.txt")] });
    const check = "echo x > junit.xml; echo more >> a.txt; rm b.txt";
    expect(await night.json("run", "task", "--check", check, "--merge")).toMatchObject([
      { merge: { files: ["a.txt"] } },
    ]);
    expect(read(night.repo, "a.txt")).toBe("A\n");
  });

  test("is nothing if only the check wrote, or the check of a run that was killed", async () => {
    const night = new Night().agents({ author: [on("task", "true")] });
    const [report] = await night.json("run", "task", "--check", "echo x > junit.xml", "--worktree");
    expect([report.state, report.worktree]).toEqual(["completed", undefined]);

    night.agents({ author: [on("task", "echo A > a.txt")] });
    const check = `echo x > junit.xml; ${night.pause("check")}`;
    await night.run("run", "task", "--name", "it", "--check", check, "--merge", "--background");
    await expect.poll(() => night.hasReached("check")).toBe(true);
    expect(await night.json("diff", "it", "--stat")).toMatchObject([{ files: [{ path: "a.txt" }] }]);
    process.kill(await night.cli.daemonPid(), "SIGKILL");
    night.cli.open("check");
    expect(await night.json("wait", "it")).toMatchObject([{ merge: { files: ["a.txt"] } }]);
  });

  test("has not passed if its files were put right only under the check", async () => {
    const night = new Night().agents({ author: [on("task", "echo BAD > a.txt"), on("", "true")] });
    const once = night.cli.path("once");
    const check = `test -e ${once} || { touch ${once}; echo good > a.txt; }; ! grep BAD a.txt`;
    expect(await night.json("run", "task", "--check", check, "--merge")).toMatchObject([{ error: { kind: "check" } }]);
    expect(read(night.repo, "a.txt")).toBe("a\n");
  });
});

describe("work that a reviewer rejected", () => {
  async function rejected(mend) {
    const night = new Night().agents({
      author: [on("did not approve", mend, "Mended."), on("task", "echo BAD > a.txt")],
      critic: refusing("BAD"),
    });
    const [report] = await night.json("run", "task", "--job", "j", "--key", "k", ...REVIEWED, "--rounds", "1");
    expect(report).toMatchObject({ error: { kind: "review" } });
    return { night, report };
  }

  test("is mended and judged again by the command that is advised", async () => {
    const { night, report } = await rejected("echo good > a.txt");
    expect(await night.run("merge", report.child, "--resolve")).toMatchObject({ code: 0 });
    expect([read(night.repo, "a.txt"), night.prompts("critic").length]).toEqual(["good\n", 2]);
    expect(report.next).toBe(`brood merge ${report.child} --resolve`);
  });

  test("stays out however it is merged, with no new review, until a person overrules that", async () => {
    const { night } = await rejected("true");
    for (const flags of [[], ["--dry-run"], ["--check", ""]])
      expect(await night.json("merge", "k", ...flags)).toMatchObject([{ state: "held", output: "Take out BAD." }]);
    expect(night.prompts("critic")).toHaveLength(1);
    expect(await night.run("merge", "--job", "j", "--resolve")).toMatchObject({ code: 1 });
    expect(await night.json("merge", "k", "--force", "--check", "! grep BAD a.txt")).toMatchObject([
      { state: "failed" },
    ]);
    expect(read(night.repo, "a.txt")).toBe("a\n");

    expect(await night.run("merge", "j/k", "--force", "--check", "")).toMatchObject({ code: 0 });
    expect(night.git("log", "-1", "--format=%(trailers:key=Brood-Overruled)")).toBe("Brood-Overruled: review");
    const { task } = (await night.json("events")).findLast(({ type }) => type === "task");
    expect(task).toMatchObject({
      key: "k",
      outcome: "landed",
      files: ["a.txt"],
      commits: [night.git("rev-parse", "main")],
    });
    expect(task.verdicts).toMatchObject([
      { gate: "guard", state: "passed" },
      { gate: "review", state: "overruled" },
      { gate: "merge", state: "passed" },
    ]);
    expect(await night.run("wait", "--job", "j")).toMatchObject({ code: 0 });
  });

  test("is judged anew once a person has edited it", async () => {
    const { night, report } = await rejected("true");
    write(report.worktree.path, { "a.txt": "by hand\n" });
    expect(await night.json("merge", "k")).toMatchObject([{ state: "merged" }]);
    expect(night.prompts("critic")[1]).toContain("+by hand");
  });
});

describe("a later attempt", () => {
  const CHECK = "! grep -r BAD --include=*.txt .";

  test("has the branch and the check that were asked for, also for a row that was skipped", async () => {
    const night = new Night().agents({
      author: [
        on("could not be merged", "true"),
        on("Your last run", "echo BAD > c.txt"),
        on("bad", "echo BAD > a.txt"),
        { steps: [{ exit: 1 }] },
      ],
    });
    for (const key of ["bad", "crash"]) await night.run("run", key, "--job", "j", "--key", key, "--worktree");
    await night.run("merge", "--job", "j", "--check", CHECK, "--into", "release");
    await night.run("merge", "--job", "j", "--resolve");
    expect(read(night.repo, "a.txt")).toBe("a\n");
    await night.run("retry", "--job", "j");
    const failed = { state: "failed", branch: "release" };
    expect(await night.json("merge", "--job", "j", "--resolve")).toMatchObject([failed, failed]);
    expect(night.git("rev-list", "--count", "main", "release")).toBe("1");
  });

  test("after a mend that crashed is a retry, which lands on the same terms", async () => {
    const night = new Night().agents({
      author: [
        on("Your last run", "echo good > a.txt"),
        { when: "could not be merged", steps: [{ exit: 1 }] },
        on("task", "echo BAD > a.txt"),
      ],
    });
    await night.run("run", "task", "--name", "it", "--worktree");
    expect(await night.run("merge", "it", "--check", CHECK, "--into", "release", "--resolve")).toMatchObject({
      code: 1,
    });
    expect(await night.json("retry", "it")).toMatchObject([{ outcome: "landed", merge: { branch: "release" } }]);
  });

  test("by a map that now has --merge lands on its branch, behind its check", async () => {
    const night = new Night().agents({
      author: [on("Do one", "touch one"), on("Do two", "touch two"), on("", "true")],
    });
    write(night.cli.folder, { "rows.txt": "one\ntwo\n" });
    const map = ["map", night.cli.path("rows.txt"), "-p", "Do {}", "--job", "j"];
    await night.run(...map, "--worktree");
    const { code, stderr } = await night.run(...map, "--merge", "--into", "night", "--merge-check", "! test -e two");
    for (const [advised] of stderr.matchAll(/brood merge .*/g)) await night.type(advised);
    expect(night.files()).toEqual(["a.txt", "b.txt"]);
    expect([code, stderr]).toEqual([1, expect.stringContaining("2 rows: 1 landed, 1 failed")]);
    expect([night.files("night"), night.files()]).toEqual([
      ["a.txt", "b.txt", "one"],
      ["a.txt", "b.txt"],
    ]);
  });

  test("without --merge does not merge", async () => {
    const night = new Night().agents({ author: [on("Your last run", "touch new"), { steps: [{ exit: 1 }] }] });
    const run = ["run", "task", "--job", "j", "--key", "k"];
    expect(await night.json(...run, "--merge", "--check", "false")).toMatchObject([{ state: "failed" }]);
    expect(await night.json(...run)).toMatchObject([{ state: "completed", worktree: {} }]);
    expect(night.files()).toEqual(["a.txt", "b.txt"]);
  });
});

describe("tries", () => {
  /** The user commits a conflicting edit during the first review, which approves. */
  async function conflicting(author, critic, ...options) {
    const night = new Night();
    night.agents({ author, critic: [...critic, { steps: [sh(night.pause("review")), verdict(true)] }] });
    const running = night.start("run", "Add the retry", ...REVIEWED, ...options, "--json");
    await expect.poll(() => night.hasReached("review")).toBe(true);
    commit(night.repo, { "a.txt": "user\n" });
    night.cli.open("review");
    return { night, report: JSON.parse((await running.done).stdout) };
  }
  const author = [
    on("did not approve", "echo both > a.txt"),
    on("could not be merged", "echo BAD > a.txt"),
    on("Add the retry", "echo mine > a.txt"),
  ];

  test("are used up only by refusals, and a mend is not shown as the user's words", async () => {
    const { night, report } = await conflicting(author, refusing("BAD").slice(0, 1), "--rounds", "2");
    expect(report).toMatchObject({ state: "completed", merge: { state: "merged" } });
    expect(night.prompts("critic").join()).not.toContain("could not be merged");
  });

  test("are never counted beyond their limit", async () => {
    const { report } = await conflicting(author, refusing("BAD").slice(0, 1), "--rounds", "1");
    expect(report.error).toMatchObject({ kind: "review", message: expect.not.stringContaining("2 of 1") });
  });

  test("of the check begin anew for a mend", async () => {
    const turns = [
      on("The check", "rm broken"),
      on("could not be merged", "echo both > a.txt; touch broken"),
      on("Add", "echo mine > a.txt; touch broken"),
    ];
    const { report } = await conflicting(turns, [], "--check", "! test -e broken");
    expect(report).toMatchObject({ merge: { state: "merged" } });
  });

  test("leave a report and a commit that tell of the task, whatever the mend says", async () => {
    const turns = [
      on("could not be merged", "echo both > a.txt", "I changed nothing"),
      on("Add", "echo mine > a.txt", "Uploads are retried."),
    ];
    const { night, report } = await conflicting(turns, []);
    expect(report.text).toBe("Uploads are retried.\n\nI changed nothing");
    expect(night.git("log", "-1", "--format=%b")).toMatch(/^Uploads are retried\./);
  });
});

describe("a task that has landed", () => {
  test("stays so if it was cancelled while its branch moved, and is not retried", async () => {
    const night = new Night().agents({ author: [on("task", "echo once >> a.txt")] });
    const realGit = night.git("--exec-path");
    write(night.cli.folder, {
      "bin/git": `#!/bin/sh\ncase "$*" in *update-ref*--stdin*) ${night.pause("move")};; esac\nexec ${realGit}/git "$@"\n`,
    });
    chmodSync(night.cli.path("bin/git"), 0o755);
    night.cli.env.PATH = `${night.cli.path("bin")}:${night.cli.env.PATH}`;
    const run = ["run", "task", "--job", "j", "--name", "it", "--merge"];
    await night.run(...run, "--background");
    await expect.poll(() => night.hasReached("move")).toBe(true);
    const cancelling = night.start("cancel", "it");
    await expect.poll(async () => (await night.cli.until("it")).waiting).toBeUndefined();
    night.cli.open("move");
    await cancelling.done;

    await night.run("retry", "--job", "j");
    expect([await night.run(...run), await night.run("wait", "--job", "j")]).toMatchObject([{ code: 0 }, { code: 0 }]);
    expect([read(night.repo, "a.txt"), night.prompts("author").length]).toEqual(["a\nonce\n", 1]);
    expect(await night.json("wait", "it")).toMatchObject([{ state: "cancelled", outcome: "landed" }]);
  });

  test("stays so after a question, which needs no review, and after a follow-up that fails", async () => {
    const night = new Night().agents({
      author: [{ when: "crash", steps: [{ exit: 1 }] }, on("why", "true", "Because."), on("task", "echo A > a.txt")],
      critic: approving,
    });
    await night.run("run", "task", "--job", "j", "--name", "it", ...REVIEWED);
    const [answer] = await night.json("send", "it", "why did you do it this way?");
    expect(await night.json("jobs")).toMatchObject([{ merged: 1 }]);
    expect(answer).toMatchObject({ text: "Because.", outcome: "landed", merge: { state: "merged" } });
    expect(await night.run("send", "it", "crash")).toMatchObject({ code: 1 });
    expect(await night.run("wait", "--job", "j")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("1 landed"),
    });
    expect(night.prompts("critic")).toHaveLength(1);
  });
});

test("after a conflict, every surface advises the same next step", async () => {
  const night = new Night().agents({ author: [on("task", "echo mine > a.txt")] });
  const [{ child }] = await night.json("run", "task", "--job", "j", "--worktree");
  commit(night.repo, { "a.txt": "user\n" });
  for (const command of ["merge --job j", "jobs", "wait --job j", `wait ${child}`, `show ${child}`]) {
    const { stdout, stderr } = await night.run(...command.split(" "));
    const advised = [...(stdout + stderr).matchAll(/brood merge .*/g)].map(([line]) => line);
    expect(
      advised.filter((line) => !line.endsWith("--resolve")),
      command,
    ).toEqual([]);
    expect.soft(advised, command).toContain(`brood merge ${child} --resolve`);
  }
});

describe("a reviewer", () => {
  const approval = '```json\n{"approved": true, "findings": ""}\n```';

  test.each([
    `{"approved": false, "findings": "No."}\nAn approval would look like this:\n${approval}`,
    `I reject this. An approval would look like this:\n${approval}`,
    `${approval}\nis what I would say, were it right.`,
    'I cannot answer {"approved": true, "findings": ""} here.',
  ])("that says %j has approved nothing", async (say) => {
    const night = new Night().agents({ author: [on("task", "echo A > a.txt")], critic: [{ steps: [{ say }] }] });
    expect(await night.json("run", "task", ...REVIEWED, "--rounds", "1")).toMatchObject([
      { error: { kind: "review" } },
    ]);
    expect(read(night.repo, "a.txt")).toBe("a\n");
  });

  test("whose approval stands in prose is asked for it alone", async () => {
    const night = new Night().agents({
      author: [on("task", "echo A > a.txt")],
      critic: [{ when: "Give the JSON alone", steps: [{ say: approval }] }, { steps: [{ say: `Fine.\n${approval}` }] }],
    });
    expect(await night.json("run", "task", ...REVIEWED)).toMatchObject([{ merge: { state: "merged" } }]);
    expect(night.prompts("critic")).toHaveLength(2);
  });

  test.each(["package-lock.json", "data.txt"])(
    "sees the source before a long %s, and can read all of that too",
    async (name) => {
      const night = new Night();
      const copy = night.cli.path("seen.diff");
      night.agents({
        author: [on("task", `seq -f 'entry %g of a file that a tool has written' 4000 > ${name}; echo source > z.js`)],
        critic: [{ steps: [sh(`cp brood-review.diff ${copy}`), verdict(true)] }],
      });
      expect(await night.json("run", "task", ...REVIEWED)).toMatchObject([{ merge: { files: [name, "z.js"] } }]);
      expect(night.prompts("critic")[0]).toMatch(/\+source\n.*brood-review\.diff/s);
      expect(existsSync(copy) && readFileSync(copy, "utf8")).toContain("+entry 4000 of");
    },
  );
});

describe("a change", () => {
  test("lands whole though the user has the child's commit checked out", async () => {
    const commitOne = "touch one; git add one; git -c user.name=A -c user.email=a@localhost commit -qm One";
    const night = new Night().agents({ author: [on("", `${commitOne}; touch two`)] });
    const [{ worktree }] = await night.json("run", "task", "--name", "it", "--worktree");
    night.git("switch", "--detach", worktree.branch);
    expect(await night.json("merge", "it", "--into", "night")).toMatchObject([{ files: ["one", "two"] }]);
  });

  test("that a check passes only by rewriting it goes back to its author", async () => {
    const fix = "sed -i s/wrong/right/ a.txt";
    const night = new Night().agents({ author: [on("rewrote a.txt", fix), on("", "echo wrong > a.txt")] });
    expect(await night.run("run", "task", "--check", `${fix} && grep right a.txt`, "--merge")).toMatchObject({
      code: 0,
    });
    expect(read(night.repo, "a.txt")).toBe("right\n");
  });

  test.each([
    ["the review", (night) => [["--review", "critic"], night.pause("gate")]],
    ["the branch's check", (night) => [["--merge-check", night.pause("gate")], "true"]],
  ])("meets a check that is added during %s", async (_, setUp) => {
    const night = new Night();
    const [flags, reviewing] = setUp(night);
    night.agents({ author: [on("", "touch new")], critic: [{ steps: [sh(reviewing), verdict(true)] }] });
    const run = ["run", "task", "--job", "j", "--merge", "--background", ...flags];
    await night.run(...run);
    await expect.poll(() => night.hasReached("gate")).toBe(true);
    await night.run(...run, "--check", "false");
    night.cli.open("gate");
    expect(await night.json("wait", "--job", "j")).toMatchObject([{ outcome: "failed" }]);
    expect(await night.json("merge", "--job", "j", "--resolve")).toMatchObject([{ state: "held", gate: "check" }]);
  });

  test("that has completed meets a check that is added without --merge", async () => {
    const night = new Night().agents({ author: [on("", "touch new")] });
    for (const more of [[], ["--check", "false"]]) await night.run("run", "task", "--job", "j", "--worktree", ...more);
    expect(await night.json("merge", "--job", "j")).toMatchObject([{ state: "held", gate: "check" }]);
  });

  test("is taken out of the queue by a cancel", async () => {
    const night = new Night().agents({ author: [on("", "touch new")] });
    await night.run("run", "task", "--job", "j", "--worktree");
    const merging = night.json("merge", "--job", "j", "--check", night.pause("gate"));
    await expect.poll(() => night.hasReached("gate")).toBe(true);
    expect(await night.json("cancel", "--job", "j")).toHaveLength(1);
    expect(await merging).toMatchObject([{ state: "refused", reason: "its merge was cancelled" }]);
    expect(night.files()).not.toContain("new");
  });

  test("for a branch that was merged and deleted meets what that branch had", async () => {
    const night = new Night().agents({ author: [on("alpha", "touch alpha"), on("beta", "touch beta")] });
    for (const name of ["alpha", "beta"]) await night.run("run", name, "--name", name, "--worktree");
    await night.run("merge", "alpha", "--into", "night");
    night.git("merge", "night");
    night.git("branch", "-d", "night");
    await night.run("merge", "beta", "--into", "night");
    expect(night.files("night")).toEqual(["a.txt", "alpha", "b.txt", "beta"]);
  });
});
