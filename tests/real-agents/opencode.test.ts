import { expect, test } from "vitest";
import { setUp } from "./harness.js";
import { matrix } from "./matrix.js";
import { opencode } from "./offline/opencode.js";
import { callThenSay, refuse } from "./provider.js";

const FOUR_HOURS = 4 * 60 * 60;

const edit = callThenSay("edit", { filePath: "a.txt", oldString: "hello", newString: "bye" }, "Finished.");
const shell = (command: string) => callThenSay("bash", { command, description: "A command" }, "Finished.");

matrix(opencode, {
  edit: (filePath) => [{ name: "edit", input: { filePath, oldString: "hello", newString: "bye" } }],
  shell: (command) => ({ name: "bash", input: { command, description: "A command" } }),
  model: { flag: "mock/m2", sent: "m2" },
  subagentTool: "task",
});

test("a four-hour 429 after a tool call fails the run, which has the tokens of all its requests", async () => {
  const usage = { prompt_tokens: 100, completion_tokens: 10 };
  const read = { toolCalls: [{ name: "read", arguments: JSON.stringify({ filePath: "a.txt" }) }], usage };
  const replies = [read, { content: "Read.", usage }, read, refuse(429, "rate limit", FOUR_HOURS)];
  const { run, json, write, requests } = await setUp(opencode, () => replies.shift() ?? "");
  write("a.txt", "hello\n");

  const { record: first } = await run("Read a.txt");
  expect(first).toMatchObject({ state: "completed", usage: { inputTokens: 200, outputTokens: 20 } });

  const { code, record } = await json("send", first.child, "Again");
  expect({ code, record }).toMatchObject({
    code: 75,
    record: { state: "failed", error: { kind: "rate_limit" }, usage: { inputTokens: 100, outputTokens: 10 } },
  });
  const roles = requests[2]?.messages.map(({ role }) => role).filter((role) => role !== "system");
  expect(roles).toEqual(["user", "assistant", "tool", "assistant", "user"]);
  const refusedAt = requests[3]?.at ?? Number.NaN;
  expect((Date.parse(record.error.provider.resetAt) - refusedAt) / 1000).toBeCloseTo(FOUR_HOURS, -1);
});

test.each([
  ["allows edits", { permission: { edit: "allow" } }],
  ["allows everything", { permission: "allow" }],
  ["allows edits to that file", { permission: { edit: { "*.txt": "allow" } } }],
  ["allows its build agent to edit", { agent: { build: { permission: { edit: "allow" } } } }],
])("--deny-all stops an edit when opencode.json %s", async (_, config) => {
  const { run, write, read } = await setUp(opencode, edit);
  write("a.txt", "hello\n");
  write("opencode.json", JSON.stringify(config));

  const result = await run("Say bye", "--deny-all");
  expect(read("a.txt")).toBe("hello\n");
  expect(result).toMatchObject({ code: 1, record: { state: "failed", error: { kind: "denied" } } });
});

test.each([
  ["edits", { permission: { edit: "deny" } }, edit],
  ["everything but reading", { permission: { "*": "deny", read: "allow" } }, edit],
  ["its build agent edits", { agent: { build: { permission: { edit: "deny" } } } }, edit],
  ["one command", { permission: { bash: { "*": "allow", "rm *": "deny" } } }, shell("rm a.txt")],
])("--approve-all does not loosen an opencode.json that denies %s", async (_, config, script) => {
  const { run, write, read, requests } = await setUp(opencode, script);
  write("a.txt", "hello\n");
  write("opencode.json", JSON.stringify(config));

  await run("Change a.txt", "--approve-all");
  expect(read("a.txt")).toBe("hello\n");
  expect(requests.at(-1)?.toolResult).toMatch(/unavailable tool|rule which prevents/);
});

test.each([
  ["quota", "5-hour usage limit reached. Resets in 4hr."],
  ["rate_limit", "rate limit"],
])("a 429 that would hold OpenCode for four hours is reported as %s within 3 s", async (kind, message) => {
  const { run, requests } = await setUp(opencode, () => refuse(429, message, FOUR_HOURS));

  const { code, record } = await run("Hello");
  const refusedAt = requests[0]?.at ?? Number.NaN;
  const delay = Date.now() - refusedAt;
  console.log(`${kind}: brood exited ${delay} ms after the 429`);

  expect(record).toMatchObject({
    state: "failed",
    error: { kind, provider: { source: "opencode_stderr", providerId: "mock", modelId: "m1" } },
  });
  expect(record.error.provider.message).toContain(message);
  expect((Date.parse(record.error.provider.resetAt) - refusedAt) / 1000).toBeCloseTo(FOUR_HOURS, -1);
  expect(code).toBe(75);
  expect(requests).toHaveLength(1);
  expect(delay).toBeLessThan(3000);
});

test("an unknown --model fails as model, and no other model is asked", async () => {
  const { run, requests } = await setUp(opencode, () => "Hello.");

  expect(await run("Hello", "--model", "mock/nope")).toMatchObject({
    code: 1,
    record: { state: "failed", error: { kind: "model", message: expect.stringContaining("mock/nope") } },
  });
  expect(requests).toEqual([]);
});

test("OpenCode's status server refuses a request with no password", async () => {
  const { run, processes } = await setUp(opencode, shell("sleep 600"));
  const argsOf = (program: string) => processes().find(({ args }) => args[0]?.endsWith(program))?.args;

  await run("Sleep", "--approve-all", "--background");
  await expect.poll(() => argsOf("sleep")).toBeDefined();
  expect(processes().filter(({ args }) => args[0]?.endsWith("opencode"))).toHaveLength(1);
  const [, port] = /--port[ =](\d+)/.exec(argsOf("opencode")?.join(" ") ?? "") ?? [];

  expect(port).toBeDefined();
  expect((await fetch(`http://127.0.0.1:${port}/session/status`)).status).toBe(401);
});

test("--on-limit wait continues OpenCode's own conversation at the reset, without doing its edit again", async () => {
  let limited = false;
  const { run, configure, write, read, requests } = await setUp(opencode, (request) => {
    if (limited) return "Finished after the reset.";
    limited = request.toolResult !== undefined;
    return limited ? refuse(429, "Rate limit exceeded", 4) : edit(request);
  });
  configure({ patience: "1s" });
  write("a.txt", "hello\n");

  const { record } = await run("Say bye", "--approve-all", "--on-limit", "wait");
  expect(record).toMatchObject({ state: "completed", run: 1, text: "Finished after the reset." });
  expect(record.warnings).toBeUndefined();
  expect(read("a.txt")).toBe("bye\n");
  expect(
    requests
      .at(-1)
      .messages.slice(1)
      .map(({ role }) => role),
  ).toEqual(["user", "assistant", "tool", "user"]);
  expect(requests.at(-1).messages.at(-1).text).toContain("has reset");
});

test("four that start at once in a new HOME all answer", async () => {
  const { run } = await setUp(opencode, () => "Hello.");
  const runs = await Promise.all([1, 2, 3, 4].map((number) => run(`Greet ${number}`)));
  expect(runs.map(({ record }) => record.error?.message ?? record.text)).toEqual(Array(4).fill("Hello."));
});
