import { expect, test } from "vitest";
import { setUp } from "./harness.js";
import { opencode } from "./offline.js";
import { callThenSay, refuse } from "./provider.js";

const FOUR_HOURS = 4 * 60 * 60;

const edit = callThenSay("edit", { filePath: "a.txt", oldString: "hello", newString: "bye" }, "Finished.");
const shell = (command: string) => callThenSay("bash", { command, description: "A command" }, "Finished.");

test("OpenCode edits a file and reports", async () => {
  const { run, write, read, requests } = await setUp(opencode, edit);
  write("a.txt", "hello\n");

  expect(await run("Say bye", "--approve-all", "--model", "mock/m2")).toMatchObject({
    code: 0,
    record: { type: "report", state: "completed", agent: "opencode", run: 1, text: "Finished." },
  });
  expect(read("a.txt")).toBe("bye\n");
  expect(requests.map(({ model }) => model)).toEqual(["m2", "m2"]);
  expect(requests[0]?.tools).not.toContain("task");
});

test.each([
  ["says nothing", {}],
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

test("a 429 that passes in two seconds does not fail the run", async () => {
  const replies = [refuse(429, "rate limit", 2)];
  const { run, requests } = await setUp(opencode, () => replies.shift() ?? "Recovered.");

  expect(await run("Hello")).toMatchObject({ code: 0, record: { state: "completed", text: "Recovered." } });
  expect(requests).toHaveLength(2);
});

test("a bad key fails as auth, and is not repeated", async () => {
  const { run, brood } = await setUp(opencode, () => refuse(401, "Incorrect API key provided: sk-dummy1234"));

  const { code, record } = await run("Hello");
  expect({ code, record }).toMatchObject({ code: 1, record: { state: "failed", error: { kind: "auth" } } });
  const { stdout: transcript } = await brood("logs", record.child, "--json");
  expect(transcript).toContain("Incorrect API key");
  expect(transcript + JSON.stringify(record)).not.toContain("dummy1234");
});

test("an unknown --model fails as model, and no other model is asked", async () => {
  const { run, requests } = await setUp(opencode, () => "Hello.");

  expect(await run("Hello", "--model", "mock/nope")).toMatchObject({
    code: 1,
    record: { state: "failed", error: { kind: "model", message: expect.stringContaining("mock/nope") } },
  });
  expect(requests).toEqual([]);
});

test("a cancel ends OpenCode, its shell command and what that left running", async () => {
  const { run, json, processes } = await setUp(opencode, shell("(setsid sleep 600 &); sleep 600"));
  const running = (program: string) => processes().filter(({ args }) => args[0]?.endsWith(program));

  const { record: child } = await run("Sleep", "--approve-all", "--background");
  await expect.poll(() => running("sleep")).toHaveLength(2);
  expect(running("opencode")).toHaveLength(1);

  expect(await json("cancel", child.id)).toMatchObject({ code: 0, record: { state: "cancelled" } });
  expect([...running("sleep"), ...running("opencode")]).toEqual([]);
  expect(await json("wait", child.id)).toMatchObject({ code: 130, record: { state: "cancelled" } });
});

test("a follow-up after the daemon has stopped goes on in OpenCode's own session", async () => {
  const replies = ["Noted.", "It is heron."];
  const { run, brood, json, requests } = await setUp(opencode, () => replies.shift() ?? "");

  const { record: first } = await run("The word is heron");
  expect(await brood("daemon", "stop")).toMatchObject({ code: 0 });

  expect(await json("send", first.child, "What is the word?")).toMatchObject({
    code: 0,
    record: { child: first.child, run: 2, state: "completed", text: "It is heron." },
  });
  expect(requests.at(-1)?.messages.filter(({ role }) => role !== "system")).toEqual([
    { role: "user", text: expect.stringContaining("The word is heron") },
    { role: "assistant", text: "Noted." },
    { role: "user", text: expect.stringContaining("What is the word?") },
  ]);
});

test("OpenCode's status server refuses a request with no password", async () => {
  const { run, processes } = await setUp(opencode, shell("sleep 600"));
  const argsOf = (program: string) => processes().find(({ args }) => args[0]?.endsWith(program))?.args;

  await run("Sleep", "--approve-all", "--background");
  await expect.poll(() => argsOf("sleep")).toBeDefined();
  const [, port] = /--port[ =](\d+)/.exec(argsOf("opencode")?.join(" ") ?? "") ?? [];

  expect(port).toBeDefined();
  expect((await fetch(`http://127.0.0.1:${port}/session/status`)).status).toBe(401);
});
