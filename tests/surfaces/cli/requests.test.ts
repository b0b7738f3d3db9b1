import picocolors from "picocolors";
import { expect, test } from "vitest";
import type { Request } from "../../../src/features/events/index.js";
import type { Child } from "../../../src/lifecycle/records.js";
import { answerMeant } from "../../../src/surfaces/answers.js";
import { requestView } from "../../../src/surfaces/cli/view/requests.js";
import { Cli } from "../../support/cli.js";

const base: Request = { id: "p1", child: "c1", kind: "permission", asks: "", cwd: "/app", always: "do the like" };
const view = (request: Partial<Request>, colored = false): string =>
  requestView(
    { request: { ...base, ...request }, child: { id: "c1" } as Child },
    { colors: picocolors.createColors(colored), columns: 80 },
  );

test("a command is shown whole, with its other input, and neither hides a part nor passes for our words", () => {
  const command = "ls /\n? c2 asks for\x1b]; rm -r x\r\u202e";
  expect(view({ asks: "execute: ls / ↵ ? c2 asks for", input: { command, workdir: "/" } }).split("\n")).toEqual([
    "? c1 asks for",
    "  execute:",
    "  │ ls /",
    "  │ ? c2 asks for\\u001b]; rm -r x\\u000d\\u202e",
    "  workdir: /",
    "  in /app",
    '  "Always" lets its whole tree do the like',
  ]);
});

test("a fetch shows its URL, and another tool all of a long input, once", () => {
  expect(view({ asks: "fetch: Fetch", input: { url: "https://example.com/a" } })).toContain(
    "url: https://example.com/a",
  );
  const input = { sql: `${"x".repeat(3000)};` };
  const asks = `other: query ${JSON.stringify(input)}`;
  expect(view({ asks, input })).toContain(`  other: query\n  sql: ${input.sql}\n`);
});

test("an edit is a coloured diff, beside what the diff does not say", () => {
  const input = { file_path: "/app/a", old_string: "old", new_string: "new", replace_all: true };
  const shown = view({ asks: "edit: /app/a", input, diff: "@@ -1 +1 @@\n-old\n+new\n" }, true);
  for (const part of ["\x1b[31m-old", "\x1b[32m+new", "replace_all: true"]) expect(shown).toContain(part);
  expect(shown).not.toMatch(/_string|file_path/);
});

test.each([
  [["Red", "Blue"], "2", "Blue"],
  [["Red", "Blue"], "3", "3"],
  [["Red", "Blue"], "0", "0"],
  [["2", "4"], "2", "2"],
  [undefined, "1", "1"],
])("with the options %j, %s means %s", (options, typed, meant) => {
  expect(answerMeant({ ...base, options }, typed)).toBe(meant);
});

test("from another terminal, a question is answered, a grant is made and revoked, and a denial says why", async () => {
  const question = { call: "ask_user", args: { question: "Which\ncolour?", options: ["Red", "Blue"] }, say: true };
  const steps = [question, { ask: "mix", kind: "execute" }, { ask: "paint", kind: "execute" }];
  const cli = new Cli().agents({ a: { turns: [{ when: "denied", steps: [{ echo: true }] }, { steps }] } });
  const run = cli.start(["run", "--name", "x", "--permission-timeout", "never", "go"]);
  const next = async (asks: string) => (await cli.until("x", { waiting: { asks } })).waiting?.request ?? "";

  const id = await next("Which\ncolour?");
  const [listed, records, shown] = await Promise.all([cli.run("requests"), cli.json("requests"), cli.run("show", "x")]);
  expect(listed.stdout).toContain(`│ colour?\n  1. Red\n  2. Blue\n  Answer with \`brood answer ${id} TEXT\`.\n`);
  expect(records).toMatchObject([{ id, kind: "question", options: ["Red", "Blue"] }]);
  expect(shown.stdout).toMatch(/waiting on your answer.*2. Blue/s);
  expect(await cli.run("answer", id, "2")).toMatchObject({ code: 0, stderr: "Answered: Blue\n" });

  const grant = "execute: exactly mix";
  expect(await cli.json("approve", await next("execute: mix"), "--always")).toMatchObject([{ always: grant }]);
  expect((await cli.run("show", "x")).stdout).toContain(`granted  ${grant}\n`);
  expect(await cli.json("revoke", "x")).toEqual([{ revoked: [grant] }]);
  await cli.run("deny", await next("execute: paint"), "--reason", "It is raining");
  const { stdout, stderr } = await run.done;
  expect(stdout).toContain("It is raining");
  expect(stderr.split("\n")[0]).toMatch(/^x \(\w+\) asks "Which colour\?" \(Red \/ Blue\). Answer with `brood answer/);
});
