import { expect, test } from "vitest";
import type { Script, Step } from "../../src/testing/index.js";
import { Cli } from "../support/cli.js";
import { address, choose, look, press, row, shows, visit } from "./browser.js";

const spend = (inputTokens: number, costUsd: number): Step => ({ usage: { inputTokens, outputTokens: 900, costUsd } });
const delegate = (agent: string, name: string, prompt: string, background = true): Step => ({
  call: "spawn_agent",
  args: { subagent_type: agent, name, prompt, run_in_background: background },
});
const tool = (title: string, more: object): Step => ({
  update: { sessionUpdate: "tool_call", toolCallId: title, title, ...more },
});

const edit = {
  type: "diff",
  path: "src/retry.ts",
  oldText: "export function backOff(attempt: number): number {\n  return 2 ** attempt * 1000;\n}\n",
  newText:
    "export function backOff(attempt: number): number {\n  return Math.min(2 ** attempt * 1000, LONGEST_WAIT);\n}\n",
};

const cast: Record<string, Script | Step[]> = {
  planner: {
    turns: [
      {
        when: "Prepare",
        steps: [
          { think: "One fix is mine. The rest are separate jobs, so I will hand them out." },
          tool("Edit src/retry.ts", { status: "completed", content: [edit] }),
          delegate("writer", "changelog", "Draft the changelog", false),
          delegate("reviewer", "review", "Review the diff since 2.3"),
          delegate("tester", "tests", "Run the whole test suite"),
          delegate("packer", "package", "Check what would be published"),
          { say: "I capped the wait in `backOff`. The **tests**, the **review** and the package are under way." },
          spend(48_200, 0.41),
        ],
      },
      { steps: [{ say: "The review has to wait for its limit to reset." }] },
    ],
  },
  writer: [{ say: "Drafted `CHANGELOG.md`: 3 features and 5 fixes, none of them breaking." }, spend(12_700, 0.08)],
  reviewer: {
    dialect: "opencode",
    turns: [
      { steps: [{ providerError: "Usage limit reached. It will reset in 3 hours 20 minutes." }, { hold: true }] },
    ],
  },
  tester: [spend(0, 0.12), tool("npm test -- --coverage", { status: "in_progress" }), { hold: true }],
  packer: [{ ask: "npm pack", kind: "execute", input: { command: "npm pack --dry-run" } }],
};

test("a tree at work fits a desktop and a phone, in light and dark", async () => {
  const cli = new Cli().agents(cast);
  await cli.run("run", "--background", "--name", "release", "Prepare the 2.4 release");
  const page = await visit(await address(cli));
  await shows(row(page, "tests"), /npm test -- --coverage[\s\S]*\$0\.12/);
  await shows(row(page, "changelog"), /Completed[\s\S]*13\.6K tokens · \$0\.08/);
  await shows(row(page, "package"), "Asks for execute: npm pack --dry-run");
  await shows(row(page, "review"), "Failed: ");
  await shows(row(page, "release"), "Waiting on its children");
  await look(page, "tree");

  await choose(page, "release");
  const log = page.getByRole("log");
  await shows(log, /Report from changelog[\s\S]*Report from review[\s\S]*has to wait/);
  expect(await log.locator(".diff").count()).toBe(0);
  await log.getByText("Edit src/retry.ts").click();
  await shows(log.locator(".added"), "+  return Math.min(");
  await shows(log.locator(".removed"), "-  return 2 ** attempt");
  await look(page, "transcript");

  await press(page, "Timeline");
  await expect.poll(() => page.getByRole("img", { name: /^Run 1/ }).count()).toBe(5);
  expect(await page.locator(".lane").first().getByRole("img", { name: "Took a report" }).count()).toBe(2);
  await look(page, "timeline");

  await press(page, "Transcript");
  await choose(page, "review");
  await press(page, "Use another agent");
  await look(page, "failure");
  await choose(page, "package");
  await shows(log, "Check what would be published");
  await look(page, "permission");
  await press(page, "Start a child");
  await look(page, "start");
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor)).toBe("rgb(16, 18, 20)");
});
