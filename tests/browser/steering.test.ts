import { describe, expect, test } from "vitest";
import type { Script } from "../../src/testing/index.js";
import { Cli } from "../support/cli.js";
import { address, choose, desktop, keys, phone, press, row, shows, untilTaken, visit } from "./browser.js";

const limited: Script = {
  dialect: "opencode",
  turns: [
    { when: "Go on from", steps: [{ say: "Back at work" }] },
    {
      steps: [
        { providerError: "Usage limit reached for sk-abcdefghijklmnop1234. It will reset in 3 hours." },
        { hold: true },
      ],
    },
  ],
};

describe.each([
  ["a desktop", desktop],
  ["a phone", phone],
])("on %s", (_size, screen) => {
  test("a usage limit's card names the model and the reset, and offers three ways on", async () => {
    const spare = { models: ["m1", "m2"], turns: [{ steps: [{ say: "Finished by the spare" }] }] };
    const cli = new Cli().agents({ limited, spare });
    await cli.background("job");
    const page = await visit(await address(cli), screen);
    await choose(page, "job");
    const card = page.getByRole("region", { name: "Failure" });
    await shows(card, /Usage limit reached\s+Model\s+mock\/m1 · limited\s+Resets\s+.*\(in (3h|2h 59m)\)/);
    expect(await card.innerText()).not.toContain("quota:");
    await card.getByText("Details").click();
    await shows(card, "quota:");
    expect(await page.content()).not.toContain("sk-abcdef");

    await press(page, "Wait for the reset");
    await shows(page.getByRole("status"), /waiting on its provider until .*\(in (3h|2h 59m)\)/);
    await press(page, "Cancel");
    await shows(page.getByRole("log"), "Run 2 cancelled");

    await page.getByLabel("Follow-up").fill("Once more");
    await press(page, "Send");
    await press(page, "Resume");
    await shows(page.getByRole("log"), /Back at work\s+Run 4 completed/);

    await page.getByLabel("Follow-up").fill("And again");
    await page.keyboard.press("Control+Enter");
    await press(page, "Use another agent");
    await page.getByLabel("Agent to take over").selectOption("spare");
    await page.getByLabel("Its model").fill("m2");
    await press(page, "Hand over");
    await shows(page.getByRole("log"), /so spare:m2 took over[\s\S]*Finished by the spare\s+Run 6 completed/);
  });

  test("a promotion frees the waiting command, and requests are approved and denied", async () => {
    const cli = new Cli();
    const ask = (command: string) => ({ ask: command, kind: "execute", input: { command } });
    cli.agents({
      a: [
        { ...ask("npm test"), allowed: [{ say: "Tests ran. " }] },
        { ...ask("npm publish"), denied: [{ say: "Not published." }] },
      ],
    });
    const run = cli.start(["run", "--name", "job", "go"]);
    const page = await visit(await address(cli), screen);
    await shows(row(page, "job"), "Asks for execute: npm test");
    await choose(page, "job");
    await press(page, "Promote");
    expect((await run.done).code).toBe(0);
    await shows(page.locator(".heading .state"), "background");

    await press(page, "Approve");
    await shows(page.getByRole("region", { name: "Permission request" }), "npm publish");
    await press(page, "Deny");
    await shows(
      page.getByRole("log"),
      /Tests ran.[\s\S]*denied \(by a person\)[\s\S]*Not published.\s+Run 1 completed/,
    );
    await press(page, "Timeline");
    await page.getByRole("img", { name: "Promoted" }).waitFor();
    expect(await cli.json("inbox")).toMatchObject([{ state: "completed", text: "Tests ran. Not published." }]);
  });
});

test("a question is answered by an option or in words, and a permission shows its input and what always grants", async () => {
  const question = (text: string) => ({
    call: "ask_user",
    args: { question: text, options: ["Red", "Blue"] },
    say: true,
  });
  const paint = { ask: "paint", kind: "execute", input: { command: "paint", workdir: "/shed" } };
  const cli = new Cli().agents({ a: [question("<b>Walls?</b>"), question("Door?"), paint] });
  await cli.background("job");
  const page = await visit(await address(cli));
  await choose(page, "job");
  const card = page.getByRole("region", { name: "Question" });
  await shows(card, "<b>Walls?</b>");
  await press(page, "Blue");
  await shows(card, "Door?");
  await page.getByLabel("Your answer").fill("Any green");
  await press(page, "Answer");
  await shows(page.getByRole("region", { name: "Permission request" }), /workdir\s+\/shed.*execute: exactly paint/s);
  await press(page, "Always allow");
  await shows(page.getByRole("log"), /Blue.*Any green.*Run 1 completed/s);
  expect(await cli.json("show", "job")).toMatchObject([{ granted: ["execute: exactly paint, at /shed"] }]);
});

test("by keyboard alone, a child is started as the caller of `brood ui`, found in the tree and cancelled", async () => {
  const say = [process.execPath, "-p", "process.env.FLAVOUR + ' in ' + process.cwd()"];
  const cli = new Cli().agents({ a: [{ run: say, say: true }, { hold: true }] });
  await address(cli, { FLAVOUR: "another" });
  const page = await visit(await address(cli, { FLAVOUR: "mint" }));
  await shows(page.getByRole("status"), "No children yet");
  await keys(page, ...Array(6).fill("Tab"), "Enter");
  await page.getByRole("dialog").waitFor();
  await keys(page, "g", "o", "Control+Enter");
  await shows(page.getByRole("log"), `mint in ${cli.folder}`);

  const [lead] = await cli.json<{ id: string }>("ps");
  await cli.background("kid", "--parent", lead?.id ?? "");
  await row(page, "kid").waitFor();
  while (!(await page.getByRole("tree").evaluate((tree) => tree === document.activeElement))) await keys(page, "Tab");
  await keys(page, "ArrowLeft");
  await row(page, "kid").waitFor({ state: "detached" });
  await keys(page, "ArrowRight", "ArrowDown", "Enter");
  await page.getByRole("heading", { name: "kid" }).waitFor();
  await page.getByRole("button", { name: "Cancel", disabled: false }).waitFor();
  await keys(page, "Tab");
  await untilTaken(page.locator("button:focus:not([aria-disabled])"), (button) => button.press("Enter"));
  await shows(row(page, "kid"), "Cancelled");
});
