import { mkdirSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { defineAgent, openSupervisor } from "../../src/index.js";
import { Daemon } from "../../src/supervisor/daemon/daemon.js";
import { openHost } from "../../src/supervisor/host.js";
import { loadSurfaces } from "../../src/surfaces/servers/index.js";
import { Cli } from "../support/cli.js";
import { address, choose, desktop, phone, press, row, shows, visit } from "./browser.js";

describe.each([
  ["a desktop", desktop],
  ["a phone", phone],
])("on %s", (_size, screen) => {
  test("an agent's tags stay text, its images are not fetched, and only web links are links", async () => {
    const script = "<script>document.title = 'run'</script>";
    const image = "<img src=x onerror=\"document.title = 'run'\">";
    const links = "[bad](javascript:document.title='run') [good](https://example.invalid/) ![pic](/icon.svg)";
    const text = `${script}\n\nSo **bold** ${image} ${links} ${"long".repeat(100)}`;
    const cli = new Cli().agents({ a: [{ tool: image }, { say: text }] });
    await cli.run("run", "--name", "job", script);
    const page = await visit(await address(cli), screen);
    await choose(page, "job");
    const log = page.getByRole("log");
    await shows(log, `${script}\n\nSo bold ${image} bad good [image: pic]`);
    expect(await log.locator("strong").innerText()).toBe("bold");
    expect(await log.locator("script, img").count()).toBe(0);
    expect(await log.locator("a").evaluateAll((all) => all.map((a) => a.href))).toEqual(["https://example.invalid/"]);
    expect(await page.title()).toBe("brood");
    expect(await log.evaluate((element) => element.scrollWidth - element.clientWidth)).toBe(0);

    const stranger = await visit(new URL(page.url()).origin, screen);
    await shows(stranger.getByRole("status"), /needs a new address\s+.*Run brood ui/);
    expect(await stranger.content()).not.toMatch(/\bjob\b/);
  });
});

test("a page catches up with no gap or repeat, after a lost connection and after a new daemon", async () => {
  const cli = new Cli();
  const steps = [{ say: "one " }, cli.gate(), { say: "two " }, { tool: "Read" }, { say: "three" }];
  cli.agents({ a: { turns: [{ when: "more", steps: [{ say: "four" }] }, { steps }] } });
  await cli.background("job");
  const page = await visit(await address(cli));
  await choose(page, "job");
  const said = () => page.locator('[data-kind="text"]').allInnerTexts();
  await expect.poll(said).toEqual(["one"]);

  await page.context().setOffline(true);
  await shows(page.getByRole("alert"), "Disconnected. The daemon does not answer.");
  cli.open();
  await cli.until("job", { state: "completed" });
  await page.context().setOffline(false);
  await expect.poll(said).toEqual(["one two", "three"]);

  await cli.run("daemon", "stop");
  await cli.run("send", "job", "more");
  const fresh = await address(cli);
  await shows(page.getByRole("alert"), "An address lasts as long as its daemon. Run brood ui");
  await (await page.context().newPage()).goto(fresh);
  await expect.poll(said).toEqual(["one two", "three", "four"]);
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("a stall is a quiet line with Cancel", async () => {
  const cli = new Cli();
  const silent = async function* ({ signal }: { signal: AbortSignal }) {
    yield { kind: "notice" as const, text: "Silent for 5 minutes.", data: { stalled: true } };
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
  };
  mkdirSync(cli.path("daemon"));
  const daemon = await Daemon.open(
    cli.home,
    await openHost({ home: cli.home, functions: new Map([["silent", silent]]) }),
    await loadSurfaces(),
  );
  const serving = daemon.serve();
  onTestFinished(() => {
    daemon.stop();
    return serving;
  });
  const page = await visit(await address(cli));
  await cli.background("job", "-a", "silent");
  await choose(page, "job");
  await press(page.getByRole("status"), /Cancel/);
  await shows(row(page, "job"), "Cancelled");
});

test("of 1,000 children and 100,000 messages only a part is drawn, and both ends can be reached", async () => {
  const cli = new Cli();
  const long = defineAgent(async function* () {
    for (let step = 1; step < 100_000; step++) yield { kind: "tool", text: `step ${step}` };
    yield "The end";
  });
  const brood = await openSupervisor({ home: cli.home, agents: { long, short: defineAgent(() => "Done") } });
  const names = Array.from({ length: 999 }, (_, index) => `short-${index}`);
  await Promise.all(names.map(async (name) => (await brood.spawn({ agent: "short", name, prompt: "go" })).wait()));
  await (await brood.spawn({ agent: "long", name: "long", prompt: "go" })).wait();
  await brood.close();

  const page = await visit(await address(cli));
  await choose(page, "long");
  await shows(page.locator(".tally"), "0 live · 1000 ended");
  expect(await page.getByRole("treeitem").count()).toBeLessThan(30);
  await page.getByRole("tree").press("End");
  await row(page, "short-0").waitFor();

  const steps = async () =>
    (await page.locator('[data-kind="tool"]').allTextContents()).map((text) => Number(text.slice(5)));
  const run = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, index) => first + index);
  await expect.poll(steps).toEqual(run(99_502, 99_999));
  await press(page, "Show earlier");
  await expect.poll(steps).toEqual(run(99_002, 99_999));
  await press(page, "Show earlier");
  await expect.poll(steps).toEqual(run(98_502, 99_501));
  const top = await page.getByText("step 99002", { exact: true }).evaluate((step) => step.getBoundingClientRect().top);
  expect(top > 0 && top < 400).toBe(true);
  await press(page, "Go to the start");
  await expect.poll(steps).toEqual(run(1, 499));
  await press(page, "Show later");
  await expect.poll(steps).toEqual(run(1, 999));
  await press(page, "Go to the latest");
  await shows(page.getByRole("log"), /The end\s+Run 1 completed/);
});

test("Markdown that is nested without end is shown as it was written", async () => {
  const cli = new Cli().agents({ a: [{ say: `${">".repeat(1200)} deep down` }] });
  await cli.run("run", "--name", "job", "go");
  const page = await visit(await address(cli), phone);
  await choose(page, "job");
  await shows(page.getByRole("log"), ">>> deep down");
});
