import { join } from "node:path";
import axe from "axe-core";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { findProgram } from "../../src/config/find-program.js";
import type { Cli } from "../support/cli.js";

export const desktop = { viewport: { width: 1280, height: 920 } };
export const phone = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

let browser: Browser;

beforeAll(async () => {
  const executablePath = findProgram(process.env.CHROMIUM ?? "chromium", { env: process.env, cwd: process.cwd() });
  if (!executablePath) throw new Error("These tests need `chromium` on PATH, or its path in CHROMIUM.");
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", "--disable-sync"] });
});
afterAll(() => browser?.close());

/** That of the tree. */
export async function address(cli: Cli, env?: Record<string, string>): Promise<string> {
  const { code, stdout, stderr } = await cli.start(["ui"], { env }).done;
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return `${stdout.trim()}&page=children`;
}

/** The test fails if its page throws, breaks its own policy, or asks anyone but the daemon for anything. */
export async function visit(url: string, options: BrowserContextOptions = desktop): Promise<Page> {
  const context = await browser.newContext({ locale: "en-US", timezoneId: "UTC", reducedMotion: "reduce", ...options });
  const faults: string[] = [];
  context.on("weberror", (thrown) => faults.push(thrown.error().message));
  context.on("console", (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
  context.on(
    "request",
    (request) => /^(file:|http:\/\/(127\.0\.0\.1|localhost):)/.test(request.url()) || faults.push(request.url()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await context.addInitScript(() => {
    window.refusedPresses = 0;
    addEventListener("click", ({ defaultPrevented, target }) => {
      if (defaultPrevented && target.closest("button[type=button]")) window.refusedPresses++;
    });
  });
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

export function row(page: Page, name: string): Locator {
  return page.getByRole("treeitem").filter({ has: page.locator("b", { hasText: new RegExp(`^${name}$`) }) });
}

export function press(page: Page | Locator, name: string | RegExp): Promise<void> {
  return untilTaken(page.getByRole("button", { name, exact: true }), (button) => button.click());
}

/** A button that moves just before a press refuses that press. A person then presses it again, and so does this. */
export async function untilTaken(button: Locator, act: (button: Locator) => Promise<void>): Promise<void> {
  const refusals = () => button.page().evaluate(() => window.refusedPresses);
  for (let before = await refusals(), after; ; before = after) {
    await act(button);
    after = await refusals();
    if (after === before) return;
  }
}

/** By keyboard, once the button takes a press. */
export function enter(page: Page | Locator, name: string | RegExp): Promise<void> {
  return untilTaken(page.getByRole("button", { name, exact: true, disabled: false }), (button) =>
    button.press("Enter"),
  );
}

/** On a phone, the tree is behind a button while a child is shown. */
export async function choose(page: Page, name: string): Promise<void> {
  if (await page.getByRole("button", { name: "All children" }).isVisible()) await press(page, "All children");
  await row(page, name).click();
  await page.getByRole("heading", { name, exact: true }).waitFor();
}

export async function shows(where: Locator, text: string | RegExp): Promise<void> {
  await expect.poll(() => where.innerText()).toMatch(text);
}

export async function keys(page: Page, ...names: string[]): Promise<void> {
  for (const name of names) await page.keyboard.press(name);
}

/**
 * The view fits and is accessible, on a phone in the dark and on a desktop in the light, and nobody's text has become an
 * image. With SCREENSHOTS set to a folder, it is tried in both themes at both sizes, and saved there.
 */
export async function look(page: Page, view: string): Promise<void> {
  const folder = process.env.SCREENSHOTS;
  const before = page.viewportSize() ?? desktop.viewport;
  const boxes = page.locator("html, main, nav, dialog, pre, .tree, .child, .transcript, .changes, .card, .file");
  const spilling = (all: Element[]) => all.flatMap((box) => (box.scrollWidth > box.clientWidth ? box.className : []));
  expect(await page.locator("main img").count()).toBe(0);
  for (const [size, { viewport }] of Object.entries({ phone, desktop })) {
    await page.setViewportSize(viewport);
    await expect.poll(() => boxes.evaluateAll(spilling)).toEqual([]);
    for (const colorScheme of ["dark", "light"] as const) {
      if (!folder && (size === "phone") !== (colorScheme === "dark")) continue;
      await page.emulateMedia({ colorScheme });
      await expectAccessible(page);
      if (folder) await page.screenshot({ path: join(folder, `${size}-${colorScheme}-${view}.png`) });
    }
  }
  await page.setViewportSize(before);
}

/** Fails on whatever axe-core finds serious or critical in the page as it stands. */
async function expectAccessible(page: Page): Promise<void> {
  await page.evaluate(`if (!window.axe) { ${axe.source} }`);
  const { violations } = await page.evaluate<axe.AxeResults>(`axe.run({ resultTypes: ["violations"] })`);
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))).toEqual(
    [],
  );
}
