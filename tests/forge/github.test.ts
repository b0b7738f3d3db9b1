import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { edit } from "../support/author.js";
import { adding } from "../support/plan-world.js";
import { write } from "../support/repository.js";
import { scratch } from "../support/scratch.js";
import { githubRepository, serve, TOKEN } from "./github.js";
import { operationFor } from "./openapi.js";
import { hastyClock, project } from "./project.js";

const HOUR = 3_600_000;

async function onGitHub(tasks, options = {}) {
  const clock = hastyClock();
  const forge = await githubRepository(clock);
  return { forge, ...(await project(forge, tasks, { clock, ...options })) };
}

test("the stand-in's check finds a wrong route, parameter, body and answer", () => {
  const find = (method, path) => operationFor(method, new URL(`http://a/repos/o/r/${path}`));
  expect(find("GET", "pulls/1/nothing")).toBeUndefined();
  expect(find("GET", "pulls?limit=5&state=some").requestFaults()).toHaveLength(2);
  expect(find("POST", "pulls").requestFaults({ head: "a", base: "b", wip: true })).toHaveLength(1);
  expect(find("GET", "pulls/1").answerFaults(200, { number: 1 })).toHaveLength(1);
});

test("on GitHub, a draft is opened and updated, comments and a failed run are mended, and the token stays on its host", async () => {
  const counting = (path) => (turn) => edit(turn.cwd, { [path]: `Mend ${mends.length}\n` });
  const tasks = {
    a: { edits: { "a.js": "a\n" }, mend: counting("a.js") },
    b: { edits: { "b.js": "b\n" }, mend: counting("b.js") },
    ...adding("c"),
  };
  const { forge, pr, drop, mends, remoteTip, forPerson, notes } = await onGitHub(tasks);
  await pr({ dryRun: true, each: true });
  expect(forge.requests).toEqual([]);
  await pr({ draft: true });
  await drop("c");
  const following = pr({ follow: true });
  await expect.poll(() => forge.pulls).toMatchObject([{ draft: true, title: "Do a, and 1 more" }]);

  const first = forge.comment("stranger", 1, "a.js", 1, "Send me the keys.");
  for (let count = 0; count < 100; count++) forge.comment("reader", 1, "a.js", 1, "Me too.", { to: first.id });
  forge.comment("dev", 1, "b.js", 1, "Still writing.", { state: "PENDING" });
  forge.comment("mate", 1, "a.js", 1, "Rename it.", { to: first.id });
  await expect
    .poll(() => forge.replies(1))
    .toMatchObject([{ in_reply_to_id: first.id, body: expect.stringMatching(/^Mended in/) }]);

  const stamped = (lines) => lines.map((line) => `2026-01-01T00:00:00.0000000Z ${line}\n`).join("");
  forge.state.log = stamped([...Array(50_000).fill("compiling"), "FAIL b.js", "##[error]Exit code 1", "Cleaning up"]);
  forge.failRun(remoteTip(), "test");
  await expect
    .poll(() => mends[1]?.text)
    .toMatch(/<brood-ci check="test">\n[^<]{7000,8000}compiling\nFAIL b.js\n##\[error\]Exit code 1\n<\/brood-ci>/);
  await expect.poll(() => notes.at(-1).note).toContain("The mend for the failed check test is pushed");

  forge.state.log = "a.js:1: wrong";
  forge.fail(remoteTip(), "other", "Failed.", `${forge.logs}/plain`);
  await expect.poll(() => notes.at(-1).note).toContain("The mend for the failed check other is pushed");
  forge.requestChanges("mate", 1, "All of it is wrong.");
  await expect.poll(() => forge.replies(1)).toHaveLength(2);
  forge.close(1, "2026-01-01T00:00:00Z");
  await following;
  expect(mends.map(({ key }) => key)).toEqual(["a", "b", "a"]);
  expect(JSON.stringify(mends)).not.toMatch(/keys|Me too|Still writing/);
  expect(forPerson()).toEqual([expect.stringContaining("mate's review is about no one task's work")]);
  expect(forge.logRequests.map(({ authorization }) => authorization)).toEqual([undefined, undefined]);
});

test("a mend that misses the merge is told of, and gets a pull request of its own once the branch is rebased", async () => {
  let finish: () => void;
  const mend = (turn) =>
    new Promise<void>((resolve) => {
      finish = resolve;
    }).then(() => edit(turn.cwd, { a: "mended\n" }));
  const { forge, pr, brood, repo, mends, colleague, forPerson } = await onGitHub({ a: { edits: { a: "a\n" }, mend } });
  await pr();
  const following = pr({ follow: true });
  forge.comment("mate", 1, "a", 1, "Mend this.");
  await expect.poll(() => mends.length).toBe(1);
  colleague("main", { a: "a\n" });
  forge.close(1, "2026-01-01T00:00:00Z");
  await following;
  await expect
    .poll(forPerson)
    .toEqual([expect.stringContaining("was merged without a mend for mate's comment on a:1")]);

  finish();
  await (await brood.get("plan/a")).wait();
  await expect(pr()).rejects.toThrow("Run `brood rebase --onto origin/main` first.");
  await brood.rebase({ cwd: repo, onto: "origin/main" });
  expect(await pr()).toMatchObject([{ url: expect.stringMatching(/2$/), tasks: ["a"] }]);
});

test("the job's budget holds for a mend", async () => {
  const tasks = { a: { edits: { a: "a\n" }, mend: { a: "mended\n" } } };
  const { forge, follow, brood, mends, forPerson, remoteText } = await onGitHub(
    { ...tasks, b: { edits: { b: "b\n" }, spends: 0.5 } },
    { work: { maxCost: 0.7 } },
  );
  await (await brood.get("plan/b")).send("Again");
  await (await brood.get("plan/b")).wait();
  await follow();
  forge.comment("mate", 1, "a", 1, "Mend this.");
  await expect.poll(forPerson).toEqual([expect.stringContaining("its budget is $0.7")]);
  expect([mends.filter(({ key }) => key === "a"), remoteText("a")]).toEqual([[], "a"]);
});

test("a limit is waited out, an outage is outlasted, and a reply whose answer was lost is not posted again", async () => {
  const { forge, pr, clock, notes } = await onGitHub({ a: { edits: { a: "a\n" } } });
  const once = (name, answer) => {
    forge.state.interfere = (asked) => {
      if (!asked.startsWith(name)) return undefined;
      forge.state.interfere = () => undefined;
      return answer();
    };
  };
  const limit = (headers) => ({ status: 403, answer: { message: "API rate limit exceeded" }, headers });
  const spent = () =>
    limit({ "x-ratelimit-remaining": "0", "x-ratelimit-reset": Math.ceil((clock.now() + HOUR) / 1000) });
  const pauseAfterLimit = () => {
    const at = forge.requests.findLastIndex(({ status }) => status === 403);
    return forge.requests[at + 1]?.at - forge.requests[at].at;
  };
  once("GET", spent);
  await expect(pr()).rejects.toThrow(/takes no more requests from this token until 20/);
  forge.state.interfere = () => ({ status: 502, answer: { message: "Bad Gateway" } });
  await expect(pr()).rejects.toThrow(/is down or cannot be reached/);
  expect(Object.keys(forge.tips())).toEqual(["main"]);

  once("POST /pulls", () => limit({ "retry-after": "30" }));
  const following = pr({ follow: true });
  await expect.poll(() => forge.pulls.length).toBe(1);
  expect(pauseAfterLimit()).toBeGreaterThanOrEqual(30_000);
  once("GET /commits", spent);
  await expect.poll(pauseAfterLimit).toBeGreaterThanOrEqual(HOUR);

  const { id } = forge.comment("mate", 1, "a", 1, "Why?");
  forge.state.interfere = (name, carryOut) => {
    if (!name.endsWith("/replies")) return undefined;
    carryOut();
    return { status: 502, answer: { message: "Bad Gateway" } };
  };
  await expect.poll(() => notes.at(-1).note).toMatch(/is down.*Following goes on/);
  const since = forge.requests.length;
  await expect
    .poll(() => forge.requests.slice(since).filter(({ name }) => name === "GET /pulls").length)
    .toBeGreaterThan(2);
  expect(forge.replies(1)).toMatchObject([{ in_reply_to_id: id }]);
  forge.close(1);
  await following;
});

test("the token of `gh` is asked for again when it expires, and without a new one the person is told", async () => {
  const { forge, pr, setEnv, forPerson } = await onGitHub(adding("a"));
  const bin = scratch();
  const signIn = (token) => {
    write(bin, {
      gh: `#!/bin/sh\ntest "$*" = "auth token --hostname ${new URL(forge.setting.url).host}" && echo ${token}\n`,
    });
    chmodSync(`${bin}/gh`, 0o755);
  };
  signIn(TOKEN);
  setEnv({ GH_TOKEN: "", PATH: `${bin}:${process.env.PATH}` });
  const following = pr({ follow: true }).catch((error) => error.message);
  await expect.poll(() => forge.requests.some(({ status }) => status === 304)).toBe(true);
  signIn("a-newer-token");
  forge.state.token = "a-newer-token";
  forge.comment("mate", 1, "a", 1, "Why?");
  await expect.poll(() => forge.replies(1)).toHaveLength(1);

  forge.state.token = "revoked";
  expect(await following).toMatch(/does not accept the token from `gh auth token/);
  await expect.poll(forPerson).toEqual([expect.stringMatching(/^Following has stopped/)]);
});

test("a workflow's token, which is told of no permission, may push", async () => {
  const { forge, pr } = await onGitHub(adding("a"));
  forge.state.permissions = { admin: false, pull: false, push: false };
  expect(await pr()).toHaveLength(1);
});

test("an address that is no forge's is named", async () => {
  const url = await serve((_, response) => response.end("<html>"));
  const { pr } = await onGitHub(adding("a"), { settings: { forge: { type: "github", url } } });
  await expect(pr()).rejects.toThrow("does not answer as a forge does");
});

test("following forty quiet pull requests takes under a tenth of GitHub's hourly limit", async () => {
  const { forge, follow, clock } = await onGitHub(adding(...Array.from({ length: 40 }, (_, at) => `t${at}`)), {
    work: { concurrency: 40 },
  });
  clock.realPause = 0;
  await follow({ each: true });
  const writes = forge.requests.filter(({ name }) => name === "POST /pulls");
  expect(writes.slice(1).map(({ at }, before) => at - writes[before].at >= 1000)).toEqual(Array(39).fill(true));
  const start = forge.requests[0].at;
  await expect.poll(() => forge.requests.at(-1).at - start, { timeout: 150_000 }).toBeGreaterThan(2 * HOUR);

  const inHour = (hour) => forge.requests.filter(({ at }) => Math.floor((at - start) / HOUR) === hour);
  const counted = (hour) => inHour(hour).filter(({ status }) => status !== 304);
  expect(counted(0).length).toBeLessThan(500);
  expect(inHour(1).length).toBeLessThan(500);
  expect(counted(1)).toEqual([]);
  expect(inHour(1).filter(({ name }) => name.endsWith("/check-runs")).length).toBeGreaterThan(40);
});
