import { chmodSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { adding } from "../support/plan-world.js";
import { git, write } from "../support/repository.js";
import { giteaRepository } from "./gitea.js";
import { project } from "./project.js";

test("pr opens one pull request with each task's evidence, and then updates it around what a person added", async () => {
  const forge = await giteaRepository();
  const tasks = adding("a", "b", "c");
  const { pr, brood, repo, remoteTip, remoteBranches, remoteFiles, git, drop } = await project(forge, tasks);
  expect(await pr({ dryRun: true })).toEqual([{ branch: "brood-plan", tasks: ["a", "b", "c"] }]);
  expect(remoteBranches()).toEqual(["main"]);

  const lines = await pr({ draft: true });
  const [pull] = await forge.pulls();
  expect(lines).toEqual([{ url: pull.html_url, branch: "brood-plan", tasks: ["a", "b", "c"] }]);
  expect(pull).toMatchObject({ title: "WIP: Do a, and 2 more", draft: true, base: { ref: "main" }, merged: false });
  expect(pull.body).toMatch(/- \*\*landed\*\* `a` `Do a` · \+1 -0 · untested\n {2}- Gates: guard passed/);
  expect(remoteTip()).toBe(git("rev-parse", "brood-plan"));
  expect((await brood.status({ cwd: repo })).map((task) => task.pullRequest)).toEqual(Array(3).fill(pull.html_url));

  const edited = `Above.\n\n${pull.body.replace("#### Landed", "Within.\n#### Landed")}\n\nBelow.`.replaceAll(
    "\n",
    "\r\n",
  );
  await forge.api("mate", "PATCH", "pulls/1", { body: edited });
  await drop("b");
  expect(await pr()).toEqual([{ url: pull.html_url, branch: "brood-plan", tasks: ["a", "c"] }]);
  const [updated, another] = await forge.pulls("all");
  expect([updated.title, another]).toEqual(["WIP: Do a, and 1 more", undefined]);
  expect(updated.body).toMatch(/^Above\.\r\n.*\*\*dropped\*\* `b`.*end -->\n\nWithin\.\r\n\r\nBelow\.$/s);
  expect(remoteFiles()).toEqual(["a", "c"]);
  await pr();
  expect((await forge.pulls())[0].body).toBe(updated.body);
});

test("a plan's or an agent's words mention nobody and close no issue, also once they are merged", async () => {
  const forge = await giteaRepository();
  const says = "Done. Fixes #1, and closes: #1.";
  const { pr, git } = await project(forge, {
    a: { edits: { a: "a" }, says },
    b: { edits: {}, mend: () => `@reader ${says}` },
  });
  await forge.api("mate", "POST", "issues", { title: "Unrelated" });
  await pr();
  const [{ body, title }] = await forge.pulls();
  expect(body).toContain("`@reader Done. Fixes issue #1, and closes: issue #1.`");
  expect(git("log", "-1", "--format=%B", "brood-plan")).toContain("Fixes issue #1");

  const merge = { Do: "squash", MergeTitleField: title, MergeMessageField: body.replace("@reader", "") };
  await expect.poll(() => forge.api("mate", "POST", "pulls/2/merge", merge)).toBe("");
  await expect
    .poll(async () => (await forge.list("issues/1/timeline")).map(({ type }) => type))
    .toContain("commit_ref");
  expect(await forge.api("mate", "GET", "issues/1")).toMatchObject({ state: "open" });
  expect(await forge.list("notifications", "reader")).toEqual([]);
  await expect(pr()).rejects.toThrow("origin/main has all of brood-plan already");
});

describe("a colleague's push", () => {
  test("is taken into the branch, with later work laid behind it", async () => {
    const forge = await giteaRepository();
    const { pr, brood, colleague, git, remoteTip, remoteFiles } = await project(forge, {
      a: { edits: { a: "a" }, mend: { more: "more" } },
    });
    await pr();
    const theirs = colleague("brood-plan", { theirs: "theirs" });
    await (await brood.get("plan/a")).send("More");
    await (await brood.get("plan/a")).wait();
    await pr();
    expect(remoteFiles()).toEqual(["a", "more", "theirs"]);
    expect([git("rev-parse", "brood-plan^"), git("rev-parse", "brood-plan")]).toEqual([theirs, remoteTip()]);
  });

  test("is never pushed over after a rebuild, and the advised command keeps it", async () => {
    const { pr, colleague, git, drop, remoteTip, remoteFiles } = await project(
      await giteaRepository(),
      adding("a", "b"),
    );
    await pr();
    const theirs = colleague("brood-plan", { theirs: "theirs" });
    await drop("a");
    const { message } = await pr().catch((error) => error);
    expect(message).toContain(
      `origin/brood-plan has commits that your brood-plan lacks: ${theirs.slice(0, 8)} by Mate`,
    );
    expect(remoteTip()).toBe(theirs);

    for (const command of /`(git .*?)`/.exec(message)[1].split(" && ")) git(...command.split(" ").slice(1));
    await pr();
    expect(remoteFiles()).toEqual(["b", "theirs"]);
  });

  test("is kept if it amends our commit, or comes while ours is on its way", async () => {
    const forge = await giteaRepository();
    const { pr, colleague, repo, drop, remoteTip } = await project(forge, adding("a", "b"));
    await pr();
    const amended = colleague("brood-plan", { b: "Amended\n" }, "--amend", "--no-edit");
    await pr();
    expect([remoteTip(), git(repo, "rev-parse", "brood-plan")]).toEqual([amended, amended]);

    await drop("a");
    const racing = `git push -q --no-verify origin $(git -c user.name=Mate -c user.email=mate@example.com commit-tree -m Racing -p ${amended} ${amended}^{tree}):brood-plan`;
    write(repo, { ".git/hooks/pre-push": `#!/bin/sh\nrm "$0"; ${racing}\n` });
    chmodSync(`${repo}/.git/hooks/pre-push`, 0o755);
    await expect(pr()).rejects.toThrow(/has commits that your brood-plan lacks/);
    expect(git(repo, "log", "-1", "--format=%s", remoteTip())).toBe("Racing");
  });
});

test("what keeps a pull request from being opened is said, and leaves nothing on the remote", async () => {
  const forge = await giteaRepository();
  const { pr, git, repo, setEnv, remoteBranches, drop } = await project(forge, adding("a"));
  for (const [token, message] of [
    ["", /There is no token for 127.*Set GITEA_TOKEN/],
    ["0".repeat(40), /does not accept the token from GITEA_TOKEN, which may have expired/],
    [forge.tokens.reader, /may not push to owner/],
    [forge.tokens.readOnly, /does not let the token.*has been taken back/],
  ]) {
    setEnv({ GITEA_TOKEN: token });
    await expect(pr()).rejects.toThrow(message);
  }
  setEnv(forge.env);
  await expect(pr({ base: "next" })).rejects.toThrow("origin has no branch next");
  await expect(pr({ base: "brood-plan" })).rejects.toThrow();

  git("remote", "set-url", "origin", forge.remoteAs("reader"));
  const { message } = await pr().catch((error) => error);
  expect(message).toMatch(/^git push to origin failed:.*(?:403|denied)/s);
  expect(message).not.toContain(forge.tokens.reader);
  git("remote", "set-url", "origin", forge.remote);

  write(repo, { ".git/hooks/pre-push": "#!/bin/sh\necho Not on a Friday >&2; exit 1\n" });
  chmodSync(`${repo}/.git/hooks/pre-push`, 0o755);
  await expect(pr()).rejects.toThrow("Not on a Friday");
  expect([remoteBranches(), await forge.pulls("all")]).toEqual([["main"], []]);

  git("remote", "remove", "origin");
  await expect(pr()).rejects.toThrow("This repository has no remote");
  await drop("a");
  await expect(pr()).rejects.toThrow("No task of the job plan has landed");
});

test("a fork takes the branch, and the repository that it was forked from the pull request", async () => {
  const forge = await giteaRepository();
  const { pr, git, setEnv, remoteBranches } = await project(forge, adding("a"));
  await expect.poll(() => forge.api("stranger", "POST", "forks", {})).toMatchObject({ fork: true });
  git("remote", "add", "mine", forge.remoteAs("stranger", "stranger"));
  git("config", "remote.pushDefault", "mine");
  setEnv({ GITEA_TOKEN: forge.tokens.stranger });
  expect(await pr()).toEqual(await pr());
  expect(await forge.pulls()).toMatchObject([{ head: { ref: "brood-plan", repo: { owner: { login: "stranger" } } } }]);
  expect(remoteBranches()).toEqual(["main"]);
});

test("another remote gets the push, and the body goes to a file", async () => {
  const { remote } = await giteaRepository();
  const { pr, remoteFiles } = await project({ remote }, adding("a"));
  await expect(pr({ follow: true })).rejects.toThrow("origin is on no known forge, so there is nothing to follow");
  const [{ url, file }] = await pr();
  expect([url, remoteFiles()]).toEqual([undefined, ["a"]]);
  expect(readFileSync(file, "utf8")).toMatch(/^# Do a\n\n### Job `plan`/);
});

describe("--each", () => {
  const tasks = () => ({
    ...adding("alone", "lib"),
    first: { edits: { first: "1" } },
    second: { edits: { second: "2" }, after: "first" },
    caller: { edits: { caller: "calls lib" } },
    top: { edits: { "list.txt": ["one", "ONE"] } },
    next: { edits: { "list.txt": ["ONE", "One"] } },
  });
  const options = { files: { "list.txt": "one\n" }, check: "test ! -e caller || test -e lib" };

  test("gives each task a checked branch from the base, which tasks share if they need each other", async () => {
    const forge = await giteaRepository();
    const { pr, git, remoteFiles, remoteTip, checks, drop } = await project(forge, tasks(), options);
    const lines = await pr({ each: true });
    expect(lines.map(({ branch, tasks }) => `${branch}: ${tasks}`).sort()).toEqual([
      "brood-plan--alone: alone",
      "brood-plan--first: first,second",
      "brood-plan--lib: lib,caller",
      "brood-plan--top: top,next",
    ]);
    expect(remoteFiles("brood-plan--lib")).toEqual(["caller", "lib", "list.txt"]);
    expect(git("rev-parse", `${remoteTip("brood-plan--alone")}^`)).toBe(remoteTip("main"));
    const pulls = await forge.pulls();
    const alone = pulls.find(({ title }) => title === "Do alone");
    expect(alone.body).toMatch(/1 task: 1 landed/);

    const [tips, runs] = [lines.map(({ branch }) => remoteTip(branch)), checks().length];
    expect(await pr()).toEqual(lines);
    expect([lines.map(({ branch }) => remoteTip(branch)), checks().length]).toEqual([tips, runs]);

    await drop("second");
    await forge.close(alone.number);
    expect((await pr({ each: true })).map(({ tasks }) => `${tasks}`).sort()).toEqual([
      "first",
      "lib,caller",
      "top,next",
    ]);
    expect(remoteFiles("brood-plan--first")).toEqual(["first", "list.txt"]);
    for (const { number } of await forge.pulls())
      await expect.poll(() => forge.api("mate", "POST", `pulls/${number}/merge`, { Do: "squash" })).toBe("");
    await expect(pr({ each: true })).rejects.toThrow(`${alone.html_url} was closed, and is not opened again`);
  });

  test("serves a job that landed on the base itself, which is never pushed", async () => {
    const forge = await giteaRepository();
    const { pr, remoteFiles } = await project(forge, adding("a", "b"), { work: { into: "main" } });
    await expect(pr()).rejects.toThrow("landed on main itself, which broodkit never pushes");
    expect((await pr({ each: true })).map(({ branch }) => branch)).toEqual(["main--a", "main--b"]);
    expect(remoteFiles("main")).toEqual([]);
  });
});

test("prune keeps the tasks of an open pull request, a commit that was taken off stays off, and a closed one is not opened again", async () => {
  const forge = await giteaRepository();
  const { pr, brood, git, drop, remoteFiles } = await project(forge, adding("a", "b"));
  await pr();
  await brood.inbox();
  expect(await brood.prune({ olderThan: 0 })).toMatchObject(Array(2).fill({ state: "kept", why: "proposed" }));

  git("push", "-q", "--force", "origin", "brood-plan^:refs/heads/brood-plan");
  await expect(pr()).rejects.toThrow(/Someone has taken commits off origin\/brood-plan.*`brood drop \w+`, which is b/);
  await drop("b");
  await pr();
  expect(remoteFiles()).toEqual(["a"]);

  await expect.poll(async () => (await forge.pulls())[0].head.sha).toBe(git("rev-parse", "brood-plan"));
  await forge.close(1);
  await expect(pr({ follow: true })).rejects.toThrow(/pulls\/1 was closed, and has just this work/);
  expect(await brood.prune({ olderThan: 0 })).toContainEqual(expect.objectContaining({ state: "removed" }));
});
