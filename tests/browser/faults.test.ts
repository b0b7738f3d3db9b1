import { mkdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Cli } from "../support/cli.js";
import { address, choose, keys, look, phone, press, row, shows, visit } from "./browser.js";

const asking = (command: string) => [{ ask: command, kind: "execute", input: { command } }];

test("a second tap on Promote does not land on Cancel, which has taken its place", async () => {
  const cli = new Cli().agents({ a: [{ hold: true }] });
  const run = cli.start(["run", "--name", "job", "go"]);
  const page = await visit(await address(cli), phone);
  await choose(page, "job");
  await page.getByRole("button", { name: "Promote", disabled: false }).waitFor();
  const calls: string[] = [];
  page.on("request", (call) => calls.push(new URL(call.url()).pathname));
  // The page's own timers time the second tap, so that a slow machine cannot make it late.
  const tapped = await page.evaluate(async () => {
    const promote = [...document.querySelectorAll("button")].find((button) => button.textContent === "Promote");
    const { x, y } = promote.getBoundingClientRect();
    promote.click();
    await new Promise((resolve) =>
      new MutationObserver(() => promote.isConnected || resolve(0)).observe(document.body, {
        childList: true,
        subtree: true,
      }),
    );
    await new Promise((resolve) => setTimeout(resolve, 450));
    const under = document.elementFromPoint(x + 20, y + 10) as HTMLElement;
    under.click();
    return under.textContent;
  });
  expect([tapped, (await run.done).code]).toEqual(["Cancel", 0]);
  await page.getByRole("button", { name: "Cancel", disabled: false }).waitFor();
  expect(calls).not.toContain("/api/cancel");
});

test("a new request leaves the focus where it is, a diff that is slow to work out is shown whole, and a lead leads to its grandchild's request", async () => {
  const lines = (word: string) => Array.from({ length: 4000 }, (_, at) => `${word} ${at}\n`).join("");
  const content = [{ type: "diff", path: "big.txt", oldText: lines("o"), newText: lines("n") }];
  const cli = new Cli().agents({
    a: asking("ls"),
    hold: [{ hold: true }],
    big: [{ ask: "Edit", kind: "edit", content }],
  });
  await cli.background("first");
  const page = await visit((await address(cli)).replace("&page=children", ""));
  await page.getByRole("button", { name: "Approve", disabled: false }).focus();
  await cli.background("lead", "-a", "hold");
  await cli.background("middle", "-a", "hold", "--parent", "lead");
  await cli.background("leaf", "-a", "big", "--parent", "middle");
  await expect.poll(() => page.locator("ins, del").count()).toBe(8000);
  expect(await page.locator(".asker:has(:focus) .who a").innerText()).toBe("first");
  expect(await page.locator(":focus").innerText()).toBe("Approve");

  await page.getByRole("link", { name: "Children" }).click();
  await page.getByLabel("Filter").fill("lead");
  await choose(page, "lead");
  await page.getByRole("link", { name: "Answer leaf" }).click();
  await page.getByRole("region", { name: "Permission request" }).waitFor();
  await page.getByRole("link", { name: "Jobs" }).click();
  await page.goBack();
  expect(await page.getByLabel("Filter").inputValue()).toBe("lead");
});

test("the start dialog keeps all that was chosen, and says when a job has had that start before", async () => {
  const cli = new Cli().agents({ a: [{ say: "Done" }] });
  const page = await visit(await address(cli));
  const open = () => page.getByRole("banner").getByRole("button", { name: "Start a child" }).click();
  const typed = { Prompt: "Tidy up", Job: "night", Folder: cli.folder };
  const field = (name: string) => page.getByRole("textbox", { name, exact: true });
  await open();
  for (const [name, text] of Object.entries(typed)) await field(name).fill(text);
  await page.getByLabel("Permissions").selectOption("deny-all");
  await page.getByLabel("Sandbox").selectOption("off");
  await keys(page, "Escape");
  await open();
  const fields = [...Object.keys(typed).map(field), page.getByLabel("Permissions"), page.getByLabel("Sandbox")];
  expect(await Promise.all(fields.map((one) => one.inputValue()))).toEqual([
    ...Object.values(typed),
    "deny-all",
    "off",
  ]);
  await press(page, "Start");
  await shows(page.getByRole("log"), "Run 1 completed");
  await open();
  await field("Prompt").fill("Tidy up");
  await press(page, "Start");
  await shows(page.getByRole("dialog"), "Nothing was started: this job has had that prompt before");
});

test("search and spending keep the jobs of two projects apart, take any period, and follow what happens", async () => {
  const spending = (costUsd: number) => [{ usage: { costUsd } }, { say: "Found the needle" }];
  const cli = new Cli().agents({ a: spending(1), b: spending(2) });
  const run = (project: string, agent: string, key: string, ...more: string[]) => {
    mkdirSync(cli.path(project), { recursive: true });
    return cli.start(["run", "--job", "night", "--key", key, "-a", agent, ...more, `Look in ${key}`], {
      cwd: cli.path(project),
    }).done;
  };
  await run("one", "a", "hay");
  await run("two", "b", "straw", "--max-cost", "0.5");
  const page = await visit((await address(cli)).replace("children", "search&text=needle"));
  await page.getByLabel("Job").selectOption({ label: `night in ${cli.path("one")}` });
  await shows(page.locator(".list"), /^hay\s+Look in hay\s+Found the needle\s+Message · night · a · [^\n]+$/);
  await run("one", "b", "barn");
  await press(page, "Search");
  await shows(page.getByRole("status"), "2 matches");

  await page.getByRole("link", { name: "Spending" }).click();
  await page.getByLabel("Grouping").selectOption("job");
  await shows(page.locator(".ledger"), /night in \S+one\s+2\s+\$3\.00\s+night in \S+two\s+1\s+\$2\.00/);
  await page.getByLabel("Grouping").selectOption("agent");
  await page.getByLabel("Job").selectOption({ label: `night in ${cli.path("one")}` });
  await page.getByLabel("Period").fill("12h");
  await keys(page, "Enter");
  await shows(page.getByRole("main"), /\$3\.00 · 2 runs.*b\s+1\s+\$2\.00\s+a\s+1\s+\$1\.00/s);
  await run("one", "a", "loft");
  await shows(page.getByRole("main"), /\$4\.00 · 3 runs.*a\s+2\s+\$2\.00/s);
  await look(page, "spending-of-job");
  await page.getByLabel("Period").fill("1ms");
  await keys(page, "Enter");
  await shows(page.getByRole("main"), "0 runs");

  await page.getByRole("link", { name: "Needs you" }).click();
  await shows(page.getByRole("region", { name: "Failed" }), /straw.*higher --max-cost/s);
  expect(await page.getByRole("button", { name: /Retry/ }).count()).toBe(0);
});

test("a limit with no reset time is waited for, a parked child is handed over, and a queued follow-up is withdrawn", async () => {
  const limited = {
    dialect: "opencode",
    turns: [{ steps: [{ providerError: "Usage limit reached." }, { hold: true }] }],
  };
  const log = (name: string) => cli.path(`${name}.log`);
  const cli = new Cli();
  cli.agents({ limited, spare: { log: log("spare"), turns: [{ steps: [{ say: "Finished by the spare" }] }] } });
  await cli.background("job");
  const page = await visit(await address(cli));
  await choose(page, "job");
  await press(page, "Wait for the reset");
  await shows(page.getByRole("log"), /Parked until \d+:\d\d/);
  await page.getByLabel("Follow-up").fill("Delete everything");
  await press(page, "Send");
  await press(page, "Withdraw");
  await page.getByRole("region", { name: "Queued" }).waitFor({ state: "detached" });
  await press(page, "Use another agent");
  await page.getByLabel("Agent to take over").selectOption("spare");
  await look(page, "parked");
  await press(page, "Hand over");
  await shows(row(page, "job"), "Completed");
  expect(readFileSync(log("spare"), "utf8")).not.toContain("Delete everything");

  await press(page, "Timeline");
  expect(await page.locator(".legend .unread").evaluate((line) => getComputedStyle(line).borderTopStyle)).toBe(
    "dotted",
  );
});
