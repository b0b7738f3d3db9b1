import { mkdirSync } from "node:fs";
import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import { OUTCOMES } from "../../src/records.js";
import { Night, on, sh } from "../support/night.js";
import { commit, git, write } from "../support/repository.js";
import { address, enter, keys, look, phone, press, shows, untilTaken, visit } from "./browser.js";

const rowOf = (page: Page, key: string): Locator =>
  page.locator("tbody").filter({ has: page.getByRole("checkbox", { name: `Choose ${key}`, exact: true }) });
const card = (page: Page): Locator => page.getByRole("region", { name: "Outcome" });

async function openJob(night: Night, job: string, screen?): Promise<Page> {
  const place = new URLSearchParams({ job, project: night.repo });
  return visit((await address(night.cli)).replace("page=children", `${place}`), screen);
}

async function expectAgreement(night: Night, page: Page): Promise<string[]> {
  const tasks = await night.json("status");
  const cells = (selector: string) => page.locator(`tbody ${selector}`).allInnerTexts();
  await expect.poll(() => cells(".of-task b")).toEqual(tasks.map(({ key }) => key));
  await expect
    .poll(async () => (await cells(".of-outcome")).map((text) => text.trim()))
    .toEqual(tasks.map(({ outcome }) => outcome));
  for (const { key, reason = "", next = "", outcome } of tasks) {
    await shows(rowOf(page, key), reason);
    const isOwn = next.includes(tasks.find((task) => task.key === key).child);
    const button = { retry: /^Retry/, "merge --resolve": /^Mend and merge into/, merge: /^Merge into/ }[
      next.replace(/^brood (\w+) \w+/, "$1")
    ];
    await expect
      .poll(() => rowOf(page, key).getByRole("button").allInnerTexts(), { message: key })
      .toEqual(isOwn && button ? [expect.stringMatching(button)] : []);
    const tone = await rowOf(page, key).locator(".of-outcome .mark").getAttribute("data-tone");
    expect(["completed", "merged"].includes(tone), key).toBe(["landed", "unneeded", "completed"].includes(outcome));
  }
  return tasks.map(({ outcome }) => outcome);
}

test("for every outcome the page agrees with `brood status`, and from it a person finishes the morning", async () => {
  const after = { retry: "store", limit: "retry", later: "slow", needy: "stuck" };
  const all = ["store", "retry", "limit", "extra", "cheat", "stuck", "needy", "red", "same", "halt", "slow", "later"];
  const plan = all.map((key) => `- [ ] ${key}: Do ${key}\n${after[key] ? `  after: ${after[key]}\n` : ""}`).join("");
  const night = new Night({ "plan.md": plan, "a.js": "works\n", "a.test.js": "test('a', () => assert(a));\n" });
  const { cli } = night;
  const ending = (outcome, reason) => ({ call: "end_task", args: { outcome, reason } });
  night.agents({
    author: [
      on("Use SQLite", "echo sqlite > stuck"),
      on("(^|\n)Do cheat\\b", "rm a.test.js; echo broken > a.js"),
      { when: "(^|\n)Do stuck\\b", steps: [ending("blocked", "Which database?"), { say: "Stopped." }] },
      { when: "(^|\n)Do same\\b", steps: [ending("unneeded", "It is so already."), { say: "Nothing to do." }] },
      on("(^|\n)Do red\\b", "touch bad"),
      on("(^|\n)Do (slow|halt)\\b", `${night.pause("slow")}; touch slow`),
      ...all.map((key) => ({
        when: `(^|\n)Do ${key}\\b`,
        steps: [sh(`echo ${key} > ${key}`), { usage: { costUsd: 0.25 } }, { say: `Wrote ${key}.` }],
      })),
      on("", "true"),
    ],
    judge: [{ steps: [{ say: '{"approved": true, "findings": "Reads well."}' }] }],
  });
  const check = "{ test ! -e a.test.js || grep -q works a.js; } && { test ! -e bad || ! printf 'first\\nsecond\\n'; }";
  night.settings({ merge: { check }, work: { sandbox: false } });
  mkdirSync(cli.path("origin"));
  git(cli.path("origin"), "init", "-q", "--bare");
  night.git("remote", "add", "origin", cli.path("origin"));
  night.git("push", "-q", "origin", "main");
  await night.run("work", "plan.md", "--background");
  const page = await openJob(night, "plan");
  await night.run("run", "--job", "plan", "--key", "free", "--worktree", "--review", "judge", "Do later");
  await night.run("cancel", "halt");
  await night.run("wait", "limit", "extra", "cheat", "needy", "red", "same");
  await night.run("drop", "extra");
  expect([...new Set(await expectAgreement(night, page))].sort()).toEqual([...OUTCOMES].sort());
  await shows(rowOf(page, "red"), `Mend and merge into brood-plan\nif this passes: ${check}`);
  await rowOf(page, "red").locator("summary").press("Enter");
  expect(await rowOf(page, "red").locator("pre").innerText()).toBe("first\nsecond");
  const drawn = (outcome) => page.locator(`.order [data-outcome=${outcome}] text`).allTextContents();
  expect([(await drawn("landed")).sort(), await drawn("waiting")]).toEqual([["limit", "retry", "store"], ["later"]]);
  await look(page, "plan");
  cli.open("slow");
  await expect.poll(() => drawn("landed")).toContain("later");

  // The filter outlasts Back, and hides no ticked row.
  await page.getByRole("checkbox", { name: "Choose red" }).press("Space");
  await page.getByLabel("Tasks to show").selectOption("held");
  await rowOf(page, "cheat").getByRole("link").press("Enter");
  await shows(card(page), /held.*a\.test\.js/s);
  await shows(page.locator("del").last(), "assert(a)");
  await look(page, "held");
  await page.goBack();
  await expect
    .poll(async () => (await page.locator("tbody .of-task b").allInnerTexts()).sort())
    .toEqual(["cheat", "red"]);
  await page.getByLabel("Tasks to show").selectOption("");

  // What is overruled is what was on the screen.
  await rowOf(page, "store").waitFor();
  const order = await page.locator("tbody .of-task b").allInnerTexts();
  await rowOf(page, "cheat").getByRole("link").press("Enter");
  const overrule = page.getByRole("button", { name: /^Overrule and merge into brood-plan/, disabled: false });
  await overrule.waitFor();
  let release: () => void;
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route("**/api/preview", (route) => held.then(() => route.continue()));
  const [{ worktree }] = await night.json("show", "cheat");
  write(worktree.path, { unseen: "Never shown\n" });
  await untilTaken(overrule, (button) => button.press("Enter"));
  await shows(card(page), "has moved on since it was shown");
  expect(night.files("brood-plan")).toContain("a.test.js");
  release();
  await shows(page.getByRole("alert"), "The change has moved on since you opened it.");
  await shows(page.locator("ins").last(), "Never shown");
  await untilTaken(overrule, (button) => button.press("Enter"));
  await shows(card(page), "landed");
  await shows(page.getByRole("list", { name: "Gates" }), "guard overruled");

  const title = page.locator("h2");
  await keys(page, "j");
  await expect.poll(() => title.innerText()).toBe(order[order.indexOf("cheat") + 1]);
  await keys(page, "k");
  await shows(title, /^cheat$/);
  await page.getByRole("link", { name: "plan", exact: true }).press("Enter");
  await rowOf(page, "stuck").getByRole("link").press("Enter");
  await page.getByPlaceholder("Answer it, and it goes on").fill("Use SQLite. jk");
  await keys(page, "Control+Enter");
  await shows(card(page), "landed");
  await shows(page.locator("ins"), "sqlite");
  await shows(title, /^stuck$/);

  await page.getByRole("link", { name: "plan", exact: true }).press("Enter");
  await rowOf(page, "free").getByRole("link").press("Enter");
  await shows(page.getByRole("region", { name: "Changes" }), /judge approved it\. Reads well\./);
  await page.goBack();
  await rowOf(page, "retry").getByRole("link").press("Enter");
  await shows(page.getByRole("region", { name: "Changes" }), /Wrote retry\..*as it landed.*retry/s);
  await look(page, "landed");
  await enter(page, /^Drop from brood-plan/);
  await shows(page.getByRole("alert"), "would be dropped too: limit.");
  await enter(page, /^Drop them all from brood-plan/);
  await shows(card(page), /dropped.*Put it back on brood-plan/s);

  await page.goBack();
  await night.run("wait", "needy");
  commit(night.repo, { today: "today\n" });
  await enter(page, /^Rebase brood-plan if this passes/);
  const branch = page.getByRole("region", { name: "Branch" });
  await shows(branch, "brood-plan is rebuilt on main.");
  await enter(page, /^Open the pull request/);
  await shows(branch, "brood-plan is pushed.");
  expect(git(cli.path("origin"), "ls-tree", "--name-only", "brood-plan").split("\n").join()).toBe(
    "a.js,later,needy,plan.md,slow,store,stuck,today,unseen",
  );
  await expectAgreement(night, page);
}, 240_000);

test("a comment stays on its line and a row's size is renewed as a change moves on, and a failed check keeps its lines on a phone", async () => {
  const night = new Night({ "a.txt": "one\n" });
  night.agents({ author: [on("Write", "printf 'one\\ntwo\\nthree\\n' > a.txt; seq 60 > b.txt"), on("", "true")] });
  await night.run(
    "run",
    "--job",
    "j",
    "--key",
    "a",
    "--worktree",
    "--check",
    "printf 'first\\nsecond\\n'; false",
    "Write",
  );
  const [{ worktree }] = await night.json("show", "a");
  const page = await openJob(night, "j", phone);
  await shows(rowOf(page, "a"), "+62");
  write(worktree.path, { c: "c\n" });
  await shows(rowOf(page, "a"), "+63");

  await rowOf(page, "a").getByRole("link").tap();
  await page.getByRole("button", { name: "Comment on line 2", exact: true }).first().tap();
  await page.keyboard.type("Why ");
  write(worktree.path, { "a.txt": "zero\none\ntwo\nthree\n" });
  await page.getByPlaceholder("What should change in line 3?").waitFor();
  await page.keyboard.type("this?");
  expect(await page.locator(".line:has(+ .comment)").innerText()).toContain("two");
  write(worktree.path, { "a.txt": "zero\none\n" });
  await shows(page.locator(".comment"), "This line of a.txt is no longer in the diff: two");
  expect(await page.getByLabel("Comment", { exact: true }).inputValue()).toBe("Why this?");

  await page.getByRole("link", { name: "Transcript" }).tap();
  const failure = page.getByRole("region", { name: "Failure" });
  await failure.getByText("Details").tap();
  expect(await failure.locator(".output").innerText()).toBe("first\nsecond");
  await page.setViewportSize({ width: 320, height: 568 });
  await press(page, "Changes");
  await page.locator("ins").first().waitFor();
  const clipped = (boxes: Element[]) =>
    boxes.flatMap((box) =>
      box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight + 2 ? box.className || box.tagName : [],
    );
  expect(await page.locator(".changes, .views, .masthead nav, html").evaluateAll(clipped)).toEqual([]);
});

test("a row does not merge a change that has moved on, conflicts are looked for anew, and a landed task shows its follow-up too", async () => {
  const night = new Night({ "a.txt": "one\n" });
  night.agents({
    author: [on("Break", "touch bad"), on("Land", "echo landed > l"), on("Write", "echo fine > m"), on("", "true")],
  });
  await night.run("run", "--job", "j", "--key", "l", "--merge", "--merge-check", "test ! -e bad", "Land");
  await night.run("send", "j/l", "Break");
  await night.run("run", "--job", "j", "--key", "m", "--worktree", "Write");
  const [{ worktree }] = await night.json("show", "j/m");
  const page = await openJob(night, "j");
  await shows(rowOf(page, "m"), "Merge into main");
  expect(await page.getByRole("region", { name: "Branch" }).count()).toBe(0);
  write(worktree.path, { m: "unseen\n" });
  await shows(rowOf(page, "m"), "Its change has moved on since it was shown.");
  expect(await rowOf(page, "m").getByRole("button").count()).toBe(0);

  await rowOf(page, "m").getByRole("link").click();
  await shows(card(page), "It has no conflicts with main.");
  commit(night.repo, { m: "mine\n" });
  await shows(card(page), "It conflicts with main in 1 file.");
  await page.goBack();
  await shows(rowOf(page, "m"), "Merge into main");

  await rowOf(page, "l").getByRole("link").click();
  await shows(page.getByRole("region", { name: "Changes" }), /A follow-up has not landed.*bad.*landed before.*landed/s);
  await page.getByLabel("Follow-up").fill("More");
  await shows(page.locator(".composer"), "What it changes lands on main, if this passes: test ! -e bad");
});

test("a large job is shown before the daemon has told of every child, and then follows the daemon", async () => {
  const rows = Array.from({ length: 250 }, (_, at) => `row ${at}`).join("\n");
  const night = new Night({ "rows.txt": rows }).agents({ author: [{ steps: [{ hold: true }] }] });
  await night.run("map", "rows.txt", "--prompt", "Do {}", "--job", "j", "--background", "--concurrency", "1");
  const page = await openJob(night, "j");
  let answer = () => undefined;
  const isAnswered = new Promise((resolve) => {
    answer = resolve;
  });
  await page.route("**/api/overview", (route) => isAnswered.then(() => route.continue()).catch(() => undefined));
  await page.reload();
  await shows(page.getByRole("region", { name: "Tasks" }), "Show more (200 left)");
  expect(await page.locator(".tally").innerText()).toBe("");

  answer();
  await night.run("cancel", "--job", "j");
  await shows(page.locator(".progress"), "250 cancelled");
  await shows(page.locator(".tally"), "0 live · 250 ended");
});
