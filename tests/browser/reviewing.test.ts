import { mkdirSync } from "node:fs";
import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import type { Step } from "../../src/testing/index.js";
import { Cli } from "../support/cli.js";
import { commit, git, read, repository, write } from "../support/repository.js";
import { address, choose, keys, look, phone, press, shows, untilTaken, visit } from "./browser.js";

const TAG = "<img src=x onerror=alert(1)>";
const RETRY = `/** How long to wait before another try. */
export function backOff(attempt: number): number {
  const base = 1000;
  return 2 ** attempt * base;
}
`;
const CAPPED = RETRY.replace("2 ** attempt * base", "Math.min(2 ** attempt * base, 60_000)");

const shell = (script: string): Step => ({ run: ["sh", "-c", script] });
const card = (page: Page, name: string): Locator => page.getByRole("region", { name, exact: true });

test("a child's changes are read by file, commented on by keyboard, and merged once conflicts and the check allow", async () => {
  const cli = new Cli();
  mkdirSync(cli.path("app"));
  const files = { "src/retry.ts": RETRY, "old.txt": "kept\n", "gone.txt": "-- bye\n", "notes.md": "Notes\n" };
  const app = repository(files, cli.path("app"));
  write(cli.path("work"), {
    "src/retry.ts": CAPPED,
    [`${TAG} "é".html`]: `${TAG}\u202e`,
    "logo.png": Buffer.from([0, 1, 2]),
    "notes.md": "Its notes\n",
  });
  const work = shell(`cp -R ${cli.path("work")}/. . && mv old.txt new.txt && rm gone.txt`);
  cli.agents({
    a: {
      turns: [
        { when: "could not be merged", steps: [shell("echo Both > notes.md"), { say: "Mended." }] },
        { when: "In src", steps: [{ say: "Noted." }] },
        { steps: [work, { say: "I capped the wait in `backOff` at **one minute**." }] },
      ],
    },
    long: [shell("seq -f 'export const n%g = 1;' 5000 > a.ts; seq 2000 > b.txt"), { say: "Written." }],
  });
  await cli.background("retry", "--worktree", "--cwd", app);
  await cli.background("long", "--worktree", "--cwd", app, "-a", "long");
  await cli.until("retry", { state: "completed" });
  const page = await visit(await address(cli));
  await choose(page, "retry");
  const [changes, merge] = [card(page, "Changes"), card(page, "Outcome")];
  await shows(merge, "It has no conflicts with main.");
  await shows(changes, /at one minute.*6 files/s);
  expect(
    (await page.locator(".file > summary").allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim()),
  ).toEqual([
    `${TAG} "é".html new +1`,
    "gone.txt deleted −1",
    "logo.png new, binary",
    "new.txt was old.txt",
    "notes.md +1 −1",
    "src/retry.ts +1 −1",
  ]);
  expect(await changes.locator("ins").first().textContent()).toBe(`${TAG}\\u202e`);

  const source = page.locator(".file", { hasText: "src/retry.ts" });
  await source.locator("summary").focus();
  await keys(page, "Tab", "ArrowDown", "Enter");
  await page.getByLabel("Comment", { exact: true }).and(page.locator(":focus")).waitFor();
  await page.keyboard.type("Name it delay");
  await keys(page, "Tab", "Tab", "Enter");
  const first = "In src/retry.ts, line 2:\n\n> export function backOff(attempt: number): number {\n\nName it delay";
  await expect.poll(() => page.getByLabel("Follow-up").inputValue()).toBe(first);
  await keys(page, "End", "ArrowUp", "Enter");
  await page.getByPlaceholder("What should change in line 4?").fill("Why a minute?");
  await expect
    .poll(async () => (await source.locator("ins .differs").allTextContents()).join(""))
    .toBe("Math.min(, 60_000)");
  expect(await source.locator("ins .hljs-keyword").textContent()).toBe("return");
  await look(page, "changes");
  await page.reload();
  await page.getByLabel("Comment", { exact: true }).press("Control+Enter");
  await cli.until("retry", { state: "completed", run: 2 });
  await cli.untilSaid("retry", "Why a minute?");
  await shows(changes, "Noted.");

  await page.getByLabel("Another check").fill(`test -f old.txt || { printf 'one\\n${TAG}'; false; }`);
  await press(page, /^Merge into main/);
  await shows(merge.locator("pre"), `one\n${TAG}`);
  await look(page, "check");
  // The check that was asked for holds until another is given.
  await page.getByLabel("Another check").fill("");
  await shows(merge, /Merge into main\s+if this passes: test -f old.txt/);
  await page.getByLabel("Another check").fill("test -f new.txt");
  commit(app, { "notes.md": "My notes\n" });
  await press(page, /^Merge into main/);
  await shows(merge, "It conflicts with main, in notes.md.");
  await press(page, /^Mend and merge into main/);
  await shows(merge, /Merged into main, as \w{8}/);
  expect([read(app, "notes.md"), read(app, "src/retry.ts")]).toEqual(["Both\n", CAPPED]);
  await shows(merge, git(app, "rev-parse", "--short=8", "main"));

  await choose(page, "long");
  await expect.poll(() => changes.locator("ins").count()).toBe(5000);
  await changes.locator(".hljs-keyword").first().waitFor();
  expect(await changes.locator("ins:has(.hljs-keyword)").count()).toBeLessThan(500);
  await page.locator("button.numbers").first().press("End");
  await changes.locator("ins", { hasText: "n5000" }).locator(".hljs-keyword").first().waitFor();
  await changes.locator(".more").click();
  await expect.poll(() => changes.locator("ins").count()).toBe(7000);
});

test("on a phone a request shows all that it asks, a double click answers only one, and a grant is withdrawn", async () => {
  const command = `npm test ${"--grep=something ".repeat(80)}\n&& echo '${TAG}' > the-end`;
  const url = `https://example.invalid/${"deep/".repeat(30)}end`;
  const content = [{ type: "diff", path: "src/retry.ts", oldText: RETRY, newText: CAPPED }];
  const execute = (line: string): Step => ({ ask: "Run", kind: "execute", input: { command: line } });
  const options = [`Keep it, ${"and say so at some length, ".repeat(3)}`, "Drop it"];
  const steps = [
    { ask: "Edit src/retry.ts", kind: "edit", input: { path: "src/retry.ts" }, content },
    execute("ls"),
    execute("rm"),
    execute(command),
    { ask: "Fetch", kind: "fetch", input: { url } },
  ];
  const question: Step = { call: "ask_user", args: { question: "Keep the old flag?", options } };
  const cli = new Cli().agents({ a: { turns: [{ when: "Use the copy", steps: [question] }, { steps }] } });
  await cli.background("job");
  const page = await visit(await address(cli), phone);
  await choose(page, "job");
  const request = card(page, "Permission request");
  await shows(request.locator("ins"), "return Math.min(");
  await shows(request, `also grants its whole tree edit: any file in ${cli.folder}`);
  await press(page, "Always allow");

  // The second click comes when the next request stands ready in the same place.
  const approve = page.getByRole("button", { name: "Approve", disabled: false });
  await shows(request.locator("pre"), /^ls$/);
  await untilTaken(approve, (button) => button.click());
  await shows(request.locator("pre"), /^rm$/);
  await approve.hover();
  const sent: string[] = [];
  page.on("request", (call) => sent.push(call.url()));
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.getByText("Always allowed in this tree: 1 grant").click();
  await shows(page.locator(".grants"), `edit: any file in ${cli.folder}`);
  await press(page, "Withdraw");
  await page.locator(".grants").waitFor({ state: "detached" });
  expect(sent.filter((call) => /answer|revoke/.test(call)).map((call) => new URL(call).pathname)).toEqual([
    "/api/revoke",
  ]);
  expect(await cli.until("job", { waiting: { asks: "execute: rm" } })).not.toHaveProperty("granted");

  // A press of any other kind finds a new request's buttons not yet ready.
  const atFirstSight = page.evaluate(
    () =>
      new Promise((resolve) =>
        new MutationObserver(() => {
          const next = document.querySelector(".request");
          if (next?.textContent?.includes("the-end")) resolve(next.querySelectorAll("button:enabled").length);
        }).observe(document.body, { childList: true, subtree: true }),
      ),
  );
  await untilTaken(approve, (button) => button.click());
  expect(await atFirstSight).toBe(0);
  expect(await request.locator("pre").textContent()).toBe(command);
  const cutOff = (all: Element[]) => all.filter((box) => box.scrollHeight > box.clientHeight).length;
  expect(await page.locator(".request, .request pre").evaluateAll(cutOff)).toBe(0);
  await approve.waitFor();
  await look(page, "command");
  await untilTaken(approve, (button) => button.click());

  await shows(request, url);
  await approve.waitFor();
  await page.getByLabel("Reason for a denial").fill("Use the copy in docs/");
  await keys(page, "Enter");
  await page.getByRole("button", { name: "Drop it", disabled: false }).waitFor();
  await look(page, "question");
  await press(page, "Drop it");
  const log = page.getByRole("log");
  await shows(log, /Use the copy in docs\/.*Keep the old flag\?.*Drop it.*Run 1 completed/s);
  expect((await log.innerText()).match(/Permission was denied/g)).toHaveLength(1);
});

test("names in Markdown stay as written, a follow-up is kept and then shown queued, and an ended lead's tree is cancelled", async () => {
  const names = "__init__.py, __all__, src/*.ts and lib/*.ts, a/**/b or c/**/d, 2*3*4, a~b~c";
  const cli = new Cli().agents({ a: [{ say: `**Changed** ${names}` }], hold: [{ hold: true }] });
  await cli.run("run", "--name", "checked", "--check", "printf 'first\\nsecond\\n'; exit 1", "go");
  await cli.background("lead", "-a", "hold");
  await cli.background("middle", "-a", "hold", "--parent", "lead");
  await cli.background("leaf", "-a", "hold", "--parent", "middle");
  for (const name of ["lead", "middle"]) await cli.run("cancel", name);
  const page = await visit(await address(cli));
  const log = page.getByRole("log");

  await choose(page, "leaf");
  await page.getByLabel("Follow-up").fill(`Half ${TAG}`);
  await choose(page, "checked");
  expect(await page.getByLabel("Follow-up").inputValue()).toBe("");
  await shows(log.locator(".markdown").last(), `Changed ${names}`);
  expect(await log.locator(".markdown").last().locator("strong, em, del").allInnerTexts()).toEqual(["Changed"]);
  await shows(log.locator("pre").last(), "first\nsecond");
  await press(page, "Raw");
  await shows(log, `**Changed** ${names}`);
  await look(page, "raw");

  await choose(page, "leaf");
  await page.reload();
  await press(page, "Send");
  await shows(card(page, "Queued"), `Half ${TAG}`);
  await look(page, "queued");
  await choose(page, "lead");
  await press(page, "Cancel tree");
  await cli.until("leaf", { state: "cancelled" });
});

test("the start dialog takes a model, a job, a worktree, a sandbox and ~/, and a child that lost its caller goes on", async () => {
  // A sandbox hides the home, so the project is beside it.
  const cli = new Cli("brood");
  mkdirSync(cli.home, { mode: 0o700 });
  cli.agents({
    a: { models: ["m1", "m2"], turns: [{ when: "Tidy", steps: [{ hold: true }] }, { steps: [{ say: "Done" }] }] },
    hold: [{ hold: true }],
  });
  write(cli.home, {
    "config.json": JSON.stringify({ ...JSON.parse(read(cli.home, "config.json")), limits: { concurrency: 1 } }),
  });
  mkdirSync(cli.path("app"));
  repository(undefined, cli.path("app"));
  await cli.background("first", "-a", "hold");
  await cli.background("second");
  process.kill(await cli.daemonPid(), "SIGKILL");
  const page = await visit(await address(cli));
  await choose(page, "second");
  await press(page, "Go on");
  await shows(page.getByRole("log"), /Done\s+Run 1 completed/);

  await press(page, "Start a child");
  const typed = { Prompt: "Tidy up", Model: "m2", Name: "tidy", Job: "night", Folder: "~/app" };
  for (const [name, text] of Object.entries(typed)) await page.getByRole("textbox", { name, exact: true }).fill(text);
  await page.getByLabel("Sandbox").selectOption("on");
  await page.getByLabel("worktree").check();
  await look(page, "start");
  await press(page, "Start");
  await page.getByRole("heading", { name: "tidy" }).waitFor();
  await cli.until("tidy", { model: "m2", job: "night", sandbox: true, worktree: {} });
  expect(git(cli.path("app"), "worktree", "list")).toContain("[brood/");
});
