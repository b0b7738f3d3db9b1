import { writeFileSync } from "node:fs";
import type { Locator, Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { connectDaemon } from "../../src/supervisor/daemon/client.js";
import { type Step, scriptedAgent } from "../../src/testing/index.js";
import { Cli } from "../support/cli.js";
import { git, read, repository } from "../support/repository.js";
import { address, desktop, enter, look, press, row, shows, visit } from "./browser.js";

const HOSTILE = "<img src=x onerror=alert(1)>";

const sh = (script: string): Step => ({ run: ["sh", "-c", script] });
const spend = (costUsd: number): Step => ({ usage: { inputTokens: 40_000, outputTokens: 900, costUsd } });
const on = (when: string, ...steps: Step[]) => ({ when, steps: [...steps, { say: " Done." }] });

/** A home whose one agent does what its prompt names, a repository, and a way to start children without a process. */
async function night(turns: (cli: Cli) => { when?: string; steps: Step[] }[], settings: (cli: Cli) => object) {
  const cli = new Cli();
  const critic = scriptedAgent({ turns: [{ steps: [{ say: '{"approved": true, "findings": "Sound."}' }] }] });
  const agents = { coder: scriptedAgent({ turns: turns(cli) }), critic };
  writeFileSync(cli.path("config.json"), JSON.stringify({ defaultAgent: "coder", agents, ...settings(cli) }));
  const cwd = repository({ "retry.ts": "wait\n" });
  git(cwd, "config", "user.name", "Tess");
  git(cwd, "config", "user.email", "tess@localhost");
  const { api, close } = await connectDaemon({ home: cli.home, env: cli.env, cwd });
  onTestFinished(() => close());
  const start = async (name: string, prompt: string, options: object = {}) =>
    (await api.spawn({ name, prompt, background: true, ...options })).child.id;
  return { cli, cwd, api, start, url: (await address(cli)).replace("&page=children", "") };
}

const result = (page: Page, name: string): Locator =>
  page.locator("tbody").filter({ has: page.getByRole("checkbox", { name: `Choose ${name}` }) });

const goTo = (page: Page, name: string): Promise<void> =>
  page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }).press("Enter");

test("in the morning a person answers, retries and merges a night's job, then finds and counts what it did", async () => {
  const { cli, cwd, api, start, url } = await night(
    (cli) => [
      on("Go on from", sh("echo mended > flaky.ts")),
      on("could not be merged", sh("echo both > retry.ts")),
      on("Cap", sh("printf 'cap\\nit\\n' > retry.ts"), { say: `Capped the backoff ${HOSTILE}` }, spend(0.41)),
      on("jitter", sh("echo jitter > retry.ts"), spend(0.2)),
      on("Drop", sh("echo x > broken"), spend(0.08)),
      on("Document", sh("echo docs > README.md"), spend(0.12)),
      on("Publish", { ask: "npm publish", kind: "execute", input: { command: "npm publish" } }),
      on("Watch", cli.gate("never")),
      on(""),
    ],
    (cli) => ({
      limits: { concurrency: 8 },
      merge: { check: `until [ -e ${cli.path("gate")} ]; do sleep 0.05; done; ! ls broken || ! echo '${HOSTILE}'` },
    }),
  );
  const inJob = { job: "nightly", worktree: true };
  await start("cap", "Cap the wait between retries", { ...inJob, check: "true", review: "critic" });
  await start("jitter", `Add jitter ${HOSTILE}`, inJob);
  await start("legacy", "Drop the legacy client", inJob);
  await start("docs", "Document the retry policy", inJob);
  await start("flaky", "Mend the flaky upload test", { ...inJob, check: `test -e ${cli.path("gate")}` });
  await start("watch", "Watch the deploy", { job: "nightly" });
  await start("release", "Publish the package");

  const page = await visit(url);
  await expect.poll(() => page.title()).toBe("(6) brood");
  await shows(page.getByRole("region", { name: "Waiting for you" }), /release[\s\S]*npm publish/);
  await shows(page.getByRole("region", { name: "Failed" }), /flaky[\s\S]*The check `test -e/);
  await shows(
    result(page, "cap"),
    /completed\s+check, review passed\s+\+2 −1\s+\$0\.41\s+Merge into main\s+if this passes: until/,
  );
  await shows(result(page, "jitter"), HOSTILE);
  await look(page, "needs");
  await press(page, "Approve");
  await expect.poll(() => page.title()).toBe("(5) brood");
  await press(page, "Dismiss 1");
  await expect.poll(() => page.title()).toBe("(4) brood");

  await goTo(page, "Jobs");
  await shows(page.getByRole("listitem"), /nightly[\s\S]*4 completed · 1 failed · 1 working[\s\S]*\$0\.81/);
  await look(page, "jobs");
  await page.getByRole("link", { name: "nightly" }).press("Enter");
  await page.getByRole("checkbox", { name: "Choose cap" }).press("Space");
  await result(page, "cap").getByRole("link").press("Enter");
  await shows(page.getByRole("region", { name: "Changes" }), /Capped the backoff.*critic approved it.*retry\.ts/s);
  await page.goBack();
  await enter(page, /^Merge 1 chosen into main if this passes: until/);
  await shows(page.locator(".queue"), /1 child is in the queue for main. Checking/);
  cli.open();
  await shows(result(page, "cap"), /landed[\s\S]*\+2 −1/);
  expect([read(cwd, "retry.ts"), git(cwd, "ls-files")]).toEqual(["cap\nit\n", "retry.ts"]);

  await press(page, /^Merge all 3 into main/);
  await shows(result(page, "docs"), "landed");
  await shows(result(page, "legacy"), "It was not merged into main: ");
  await page.reload();
  await shows(result(page, "jitter"), "It conflicts with main, in retry.ts.");
  await result(page, "legacy").locator("summary").press("Enter");
  await shows(result(page, "legacy").locator("pre"), `broken\n${HOSTILE}`);
  await look(page, "job");
  await page.getByRole("checkbox", { name: "Choose jitter" }).press("Space");
  await press(page, /^Mend and merge 1 chosen into main/);
  await shows(result(page, "jitter"), "landed");
  expect(read(cwd, "retry.ts")).toBe("both\n");
  await press(result(page, "flaky"), "Retry");
  await shows(result(page, "flaky"), /completed\s+check passed\s+\+1/);
  await press(page, "Cancel 1");
  await shows(result(page, "watch"), "cancelled");
  expect((await api.jobs({}))[0]).toMatchObject({ merged: 3, cancelled: 1, failed: 0 });

  await goTo(page, "Search");
  await page.getByLabel("Words to find").fill("backoff");
  await page.keyboard.press("Enter");
  const hit = page.getByRole("listitem").filter({ has: page.getByRole("link", { name: "cap", exact: true }) });
  await shows(hit, `Capped the backoff ${HOSTILE}`);
  expect(await hit.locator("mark").allInnerTexts()).toEqual(["backoff"]);
  await look(page, "search");
  await page.getByLabel("Words to find").fill("Publish");
  await page.getByLabel("Period").selectOption("24h");
  await shows(page.getByRole("listitem").last(), "Publish the package");
  await page.getByLabel("Job").selectOption({ label: "nightly" });
  await shows(page.getByRole("status"), "Nothing has all of these words.");

  await goTo(page, "Spending");
  await page.getByLabel("Grouping").selectOption("job");
  await shows(page.getByRole("row", { name: /nightly/ }), /160,000\s+3,600\s+\$0\.81/);
  const plot = page.locator(".u-over");
  await plot.hover({ position: { x: ((await plot.boundingBox())?.width ?? 0) - 15, y: 100 } });
  await shows(page.locator(".u-legend"), "$0.81");
  await look(page, "spending");
});

test("the tree shows what is live below an ended lead, opens in a new tab, filters, and notifies", async () => {
  const { cli, api, start, url } = await night(
    (cli) => [on("Hold", cli.gate()), on("Ask", { ask: "ls", kind: "execute" }), on("")],
    () => ({ limits: { concurrency: 1 } }),
  );
  const lead = await start("lead", "Plan");
  await start("later", "Plan");
  await cli.until("later", { state: "completed" });
  await start("kid", "Hold", { parent: lead });
  await start("queued", "Plan");

  const page = await visit(url.replace("127.0.0.1", "localhost"), { ...desktop, permissions: ["notifications"] });
  await page.getByRole("heading", { name: "Nothing needs you" }).waitFor();
  await look(page, "calm");
  await goTo(page, "Children");
  await shows(row(page, "lead"), /Completed\s+1 live below/);
  await shows(row(page, "kid").locator("time"), /[2-9]s|\d\ds/);
  expect(await row(page, "queued").locator("time").innerText()).toBe("");
  const names = () => page.getByRole("treeitem").locator("b").allInnerTexts();
  expect(await names()).toEqual(["queued", "lead", "kid", "later"]);
  await look(page, "children");
  await page.getByLabel("State").selectOption("live");
  await expect.poll(names).toEqual(["queued", "lead", "kid"]);
  await page.getByLabel("Day").fill("2001-01-01");
  await expect.poll(names).toEqual([]);
  await page.getByLabel("Day").fill(new Date().toISOString().slice(0, 10));

  const opened = page.context().waitForEvent("page");
  await row(page, "kid").click({ modifiers: ["ControlOrMeta"] });
  await shows((await opened).getByRole("log"), "Hold");
  await (await opened).close();

  // A browser without a screen always has the focus, and shows no notification.
  await page.evaluate(`
    document.hasFocus = () => false;
    window.told = [];
    window.Notification = class { static permission = "granted"; constructor(title, { body }) { told.push([title, body]); } }`);
  const freedAt = Date.now();
  cli.open();
  await start("asker", "Ask");
  await expect.poll(() => page.evaluate("told")).toEqual([["1 thing needs you", "execute: ls"]]);

  await page.getByLabel("State").selectOption("");
  await row(page, "later").waitFor();
  // It waited two seconds at least for its slot, and those are not in its time.
  const { endedAt = "" } = await cli.until("queued", { state: "completed" });
  await shows(row(page, "queued"), /\ds\s+Completed/);
  const seconds = Number.parseInt(await row(page, "queued").locator("time").innerText(), 10);
  expect(seconds).toBeLessThanOrEqual(Math.round((Date.parse(endedAt) - freedAt) / 1000));
  await api.prune({ olderThan: "1d", discard: ["later"] });
  await row(page, "later").waitFor({ state: "detached" });
});
