import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { broodCommand, Cli, jsonLines } from "../../support/cli.js";

test("piped, run prints only the report's text, and takes the report from the inbox", async () => {
  const cli = new Cli().agents({ a: [{ think: "Hmm" }, { say: "Looking" }, { tool: "Read a.ts" }, { say: "Done" }] });
  expect(await cli.run("run", "go")).toEqual({ code: 0, stdout: "Done\n", stderr: "" });
  expect(await cli.json("run", "go")).toMatchObject([
    { type: "report", state: "completed", agent: "a", run: 1, text: "Done" },
  ]);
  expect(await cli.json("inbox")).toEqual([]);
});

test("the prompt comes from stdin or a file, which is appended to an argument", async () => {
  const cli = new Cli().agents({ a: [{ echo: true }] });
  writeFileSync(cli.path("task.txt"), Buffer.from("\ufeffcafé", "utf16le"));
  expect((await cli.start(["run"], { input: "from stdin" }).done).stdout).toContain("from stdin");
  expect((await cli.run("run", "Review", "-f", "task.txt")).stdout).toContain("Review\n\ncafé");
  expect((await cli.start(["run", "Review", "-f", "-"], { input: "a diff" }).done).stdout).toContain(
    "Review\n\na diff",
  );
});

test.each([
  [["run"], 2, "The prompt is empty"],
  [["run", "-f", "missing.txt"], 2, "missing.txt: there is no such file"],
  [["run", "go", "--approve-all", "--deny-all"], 2, "cannot be used with"],
  [["run", "go", "--timeout", "soon"], 2, "error: --timeout: expected a duration"],
  [["run", "go", "--allow", "edit", "--allow", "write"], 2, "error: --allow: expected a kind"],
  [["run", "go", "--cwd", "nowhere"], 2, "error: --cwd: "],
  [["map", "config.json", "-p", "{}", "--max-tokens", "0"], 2, "error: --max-tokens: expected more than 0"],
  [["prune", "--older-than", "ages"], 2, "error: --older-than: expected a duration"],
  [["worker", "--queue", "q", "--listen", "localhost:70000"], 2, "error: --listen: expected HOST or HOST:PORT"],
  [["worker", "--queue", "q", "--concurrency", "0"], 2, "error: --concurrency: expected a whole number"],
  [["run", "go", "-a", "nobody"], 2, "nobody"],
  [["wait", "x", "--timeout", "soon"], 2, "Expected a duration"],
  [["run", "fix", "the", "build"], 2, "Put the prompt in quotes."],
  [["fix the build"], 2, 'brood run "…"'],
  [["stop", "x"], 2, "Did you mean cancel?"],
  [["daemon", "start"], 2, "starts by itself"],
  [["run", "go", "--max-tokens", "10k"], 2, "Expected a whole number"],
  [["pss"], 2, "Did you mean ps?"],
  [["send", "nobody", "hi"], 4, "nobody"],
  [["approve", "nothing"], 4, "nothing"],
])("brood %j exits %i and says why on stderr", async (args, code, reason) => {
  const cli = new Cli().agents({ a: [{ say: "Done" }] });
  expect(await cli.start(args, { input: "" }).done).toEqual({
    code,
    stdout: "",
    stderr: expect.stringContaining(reason),
  });
});

test("a usage limit exits 75 with a card that says when it resets and how to resume", async () => {
  const steps = [{ providerError: "Usage limit reached. It will reset in 3 hours." }, { hold: true as const }];
  const cli = new Cli().agents({ a: { dialect: "opencode", turns: [{ steps }] } });
  const { code, stdout, stderr } = await cli.run("run", "--name", "x", "go");
  expect({ code, stdout }).toEqual({ code: 75, stdout: "" });
  expect(stderr).toMatch(/Usage limit reached[\s\S]*model +\S+[\s\S]*resets .*UTC \(in /);
  expect(stderr).toContain(`next    brood retry ${(await cli.until("x")).id}\n`);
});

test("a crash exits 1 and a timeout 3", async () => {
  const cli = new Cli().agents({ crash: [{ say: "Half" }, { exit: 7 }], slow: [{ hold: true }] });
  expect(await cli.run("run", "go")).toMatchObject({ code: 1, stdout: "Half\n" });
  expect((await cli.run("run", "-a", "slow", "--timeout", "100ms", "go")).code).toBe(3);
});

test.each(["SIGINT", "SIGTERM"] as const)("%s cancels the child and prints what it had written", async (signal) => {
  const cli = new Cli().agents({ a: [{ say: "So far" }, { hold: true }] });
  const run = cli.start(["run", "--name", "x", "--json", "go"]);
  await cli.untilSaid("x", "So far");
  run.process.kill(signal);
  const { code, stdout } = await run.done;
  expect(code).toBe(130);
  expect(jsonLines(stdout)).toMatchObject([{ state: "cancelled", text: "So far" }]);
});

test("a promotion makes run print the child's id, and the work goes on", async () => {
  const cli = new Cli();
  cli.agents({ a: [cli.gate(), { say: "Done" }] });
  const run = cli.start(["run", "--name", "x", "go"]);
  const { id } = await cli.until("x", { state: "foreground" });
  expect(await cli.json("promote", "x")).toMatchObject([{ id, state: "background" }]);
  expect(await run.done).toEqual({ code: 0, stdout: `${id}\n`, stderr: "" });
  cli.open();
  expect(await cli.run("wait", id)).toEqual({ code: 0, stdout: "Done\n", stderr: "" });
});

test("a run that vanishes promotes its child, whose report waits in the inbox", async () => {
  const cli = new Cli();
  cli.agents({ a: [cli.gate(), { say: "Done" }] });
  const run = cli.start(["run", "--name", "x", "go"]);
  const { id } = await cli.until("x", { state: "foreground" });
  run.process.kill("SIGKILL");
  await cli.until("x", { state: "background" });
  cli.open();
  expect((await cli.run("inbox", "--wait")).stdout).toBe(`Report from ${id} (a): completed\n  Done\n`);
  expect(await cli.json("inbox")).toEqual([]);
});

test("a report that stdout did not accept is delivered again, marked as repeated", async () => {
  const cli = new Cli().agents({ a: [{ say: "Done" }] });
  const run = cli.start(["run", "go"]);
  run.process.stdout?.destroy();
  expect(await run.done).toMatchObject({ code: 0, stderr: "" });
  expect(await cli.json("inbox")).toMatchObject([{ text: "Done", repeated: true }]);
  expect(await cli.json("inbox")).toEqual([]);
});

test("without a terminal, a descendant's permission request is one line with the command that answers it", async () => {
  const cli = new Cli().agents({
    lead: [{ run: [...broodCommand, "run", "-a", "asker", "--name", "kid", "go"], say: true }],
    asker: [{ ask: "npm test", kind: "execute", allowed: [{ say: "allowed" }], denied: [{ say: "denied" }] }],
  });
  for (const [verb, said, told] of [
    ["approve", "allowed\n", "Allowed"],
    ["deny", "denied\n", "Denied"],
  ] as const) {
    const run = cli.start(["run", "go"]);
    await expect.poll(() => run.output.stderr).toMatch(/^kid .*npm test.*`brood approve \S+`.*\n$/);
    const request = /brood approve (\S+)`/.exec(run.output.stderr)?.[1] ?? "";
    expect(await cli.run(verb, request)).toEqual({ code: 0, stdout: "", stderr: `${told} execute: npm test\n` });
    expect((await run.done).stdout).toBe(said);
    expect((await cli.run(verb, request)).code).toBe(4);
  }
  expect((await cli.run("run", "-a", "asker", "--approve-all", "go")).stdout).toBe("allowed\n");
  expect((await cli.run("run", "-a", "asker", "--deny-all", "go")).stdout).toBe("denied\n");
});

test("a child with an unknown model is offered another, and send -a hands it over", async () => {
  const cli = new Cli().agents({ a: { models: ["m1", "m2"], turns: [{ steps: [{ echo: true }] }] } });
  const { stderr } = await cli.run("run", "--name", "x", "--model", "nope", "the task");
  const { id } = await cli.until("x");
  expect(stderr).toContain(`brood retry ${id} -a AGENT[:MODEL]`);
  expect(stderr).not.toContain(`brood retry ${id}\n`);
  expect((await cli.run("cancel", "x")).stdout).toBe(`x (${id}) had already failed\n`);

  const handed = await cli.run("send", "x", "-a", "a:m2", "continue");
  expect(handed).toMatchObject({ code: 0, stdout: expect.stringMatching(/the task.*continue/s) });
  expect(await cli.until("x")).toMatchObject({ model: "m2", state: "completed" });
  expect(await cli.run("send", "x", "-a", "a:m1", "again")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("has not failed"),
  });
});

test("a spent budget is not offered a resume, which would fail again", async () => {
  const cli = new Cli().agents({ a: [{ usage: { inputTokens: 150 } }, { say: "Done" }] });
  const { stderr } = await cli.run("run", "--max-tokens", "100", "go");
  expect(stderr).toMatch(/Budget spent.*╰ hint +Start a new child/s);
  expect(stderr).not.toContain("brood send");
});

test("a name whose holder is live comes with a note, and is then ambiguous", async () => {
  const cli = new Cli();
  cli.agents({ a: { turns: [{ when: "^go", steps: [cli.gate()] }, { steps: [{ say: "Done" }] }] } });
  const first = await cli.background("x");
  expect((await cli.run("run", "--name", "x", "next")).stderr).toContain(`note: ${first} is named "x" too`);
  expect(await cli.run("show", "x")).toMatchObject({ code: 2, stderr: expect.stringContaining(first) });
});

test("send resumes an ended child as a new run", async () => {
  const cli = new Cli().agents({ a: [{ echo: true }] });
  await cli.run("run", "--name", "x", "first");
  expect(await cli.json("send", "x", "second")).toMatchObject([{ run: 2, text: expect.stringContaining("second") }]);
  expect(await cli.json("send", "x", "third", "--background")).toMatchObject([{ run: 3, state: "background" }]);
});

test("Ctrl-C in a send to a live child only stops waiting", async () => {
  const cli = new Cli().agents({ a: [{ ask: "npm test", kind: "execute" }] });
  await cli.background("x");
  const send = cli.start(["send", "x", "more"]);
  await expect.poll(() => send.output.stderr).toContain("brood approve");
  send.process.kill("SIGINT");
  expect(await send.done).toMatchObject({ code: 130, stdout: "", stderr: expect.stringContaining("Stopped waiting") });
  expect(await cli.json("show", "x")).toMatchObject([{ state: "background" }]);
});
