import { join } from "node:path";
import { expect, test } from "vitest";
import { setUp } from "./harness.js";
import type { OfflineFactory } from "./offline/offline.js";
import { type Case, outcomeOf } from "./outcomes.js";
import { type Call, callInTurn, type Reply, refuse } from "./provider.js";

/** What differs by vendor. What is expected of the runs is in outcomes.ts. */
export interface Quirks {
  /** The calls that change the file at that absolute path from "hello\n" to "bye\n". */
  edit(path: string): Call[];
  shell(command: string): Call;
  /** A model other than the default: as `--model` names it, and as the provider is asked for it. */
  model: { flag: string; sent: string };
  /** The agent's own tool for subagents, if it is switched off. */
  subagentTool?: string;
  /** The provider's errors, where they are not the usual ones. A bad key's must say "API key". */
  errors?: Partial<typeof USUAL_ERRORS>;
}

const USUAL_ERRORS = {
  usageLimit: refuse(429, "5-hour usage limit reached. Resets in 4hr.", 4 * 60 * 60),
  shortLimit: refuse(429, "rate limit", 2),
  serverError: refuse(500, "Internal server error"),
  badKey: refuse(401, "Incorrect API key provided: sk-dummy1234"),
  overflow: refuse(400, "This model's maximum context length is 100000 tokens."),
};

/** The cases that every real agent must pass alike. */
export function matrix(offline: OfflineFactory, quirks: Quirks): void {
  const errors = { ...USUAL_ERRORS, ...quirks.errors };
  const shell = (command: string) => callInTurn([quirks.shell(command)], "Finished.");
  const outcome = (name: Case) => outcomeOf(offline.name, name);
  const failed = (name: Case) => ({
    code: outcome(name) === "quota" ? 75 : 1,
    record: { state: "failed", error: { kind: outcome(name) } },
  });
  const stallFlags = (name: Case) => (outcome(name) === "stalled" ? ["--stall-timeout", "8"] : []);

  /** An agent whose model edits a.txt, and then gives `last`. */
  async function setUpEdit(last: Reply) {
    const world = await setUp(offline, (request) => callInTurn(calls, last)(request));
    const calls: Call[] = quirks.edit(join(world.project, "a.txt"));
    world.write("a.txt", "hello\n");
    return { ...world, calls };
  }

  test("answer, resume: a follow-up after the daemon has stopped goes on in the agent's own session", async () => {
    const replies = ["Noted.", "It is heron."];
    const { agent, run, brood, json, requests } = await setUp(offline, () => replies.shift() ?? "");

    const first = await run("The word is heron");
    expect(first).toMatchObject({
      code: 0,
      record: { type: "report", state: "completed", agent, run: 1, text: "Noted." },
    });
    expect(await brood("daemon", "stop")).toMatchObject({ code: 0 });

    const second = await json("send", first.record.child, "What is the word?");
    expect(second).toMatchObject({
      code: 0,
      record: { child: first.record.child, run: 2, state: "completed", text: "It is heron." },
    });
    expect(second.record.warnings).toBeUndefined();
    // Agents put messages of their own, about the project, before and between these.
    const talk = requests
      .at(-1)
      ?.messages.filter(({ role, text }) => role !== "system" && /word is heron|^Noted\.|is the word\?/.test(text));
    expect(talk).toEqual([
      { role: "user", text: expect.stringContaining("The word is heron") },
      { role: "assistant", text: "Noted." },
      { role: "user", text: expect.stringContaining("What is the word?") },
    ]);
  });

  test("edit: the chosen model changes a file and reports", async () => {
    const { agent, run, read, requests, calls } = await setUpEdit("Finished.");

    expect(await run("Say bye", "--approve-all", "--model", quirks.model.flag)).toMatchObject({
      code: 0,
      record: { type: "report", state: "completed", agent, run: 1, text: "Finished." },
    });
    expect(read("a.txt")).toBe("bye\n");
    expect(requests.map(({ model }) => model)).toEqual(Array(calls.length + 1).fill(quirks.model.sent));
    expect(requests[0]?.tools).not.toContain(quirks.subagentTool);
  });

  test("denied edit: the file is unchanged, and a turn that says no more fails as denied", async () => {
    const { run, read } = await setUpEdit("");

    const result = await run("Say bye", "--deny-all");
    expect(read("a.txt")).toBe("hello\n");
    expect(result).toMatchObject(failed("a denied edit, with nothing said after it"));
  });

  test("cancel: the agent, its shell command and what that left running all end", async () => {
    const { run, json, processes } = await setUp(offline, shell("(setsid sleep 600 &); sleep 600"));
    const sleeping = () => processes().filter(({ args }) => args[0]?.endsWith("sleep"));

    const { record: child } = await run("Sleep", "--approve-all", "--background");
    await expect.poll(sleeping).toHaveLength(2);
    expect(processes().filter(isAgents).length).toBeGreaterThan(2);

    expect(await json("cancel", child.id)).toMatchObject({ code: 0, record: { state: "cancelled" } });
    expect(processes().filter(isAgents)).toEqual([]);
    expect(await json("wait", child.id)).toMatchObject({ code: 130, record: { state: "cancelled" } });
  });

  test(`usage limit: one that comes after a tool call fails as ${outcome("a usage limit")}`, async () => {
    const { run, read } = await setUpEdit(errors.usageLimit);

    expect(await run("Say bye", "--approve-all", ...stallFlags("a usage limit"))).toMatchObject(
      failed("a usage limit"),
    );
    expect(read("a.txt")).toBe("bye\n");
  });

  test("short 429: the agent recovers, and the run completes", async () => {
    const replies = [errors.shortLimit];
    const { run, requests } = await setUp(offline, () => replies.shift() ?? "Recovered.");

    expect(await run("Hello")).toMatchObject({ code: 0, record: { state: "completed", text: "Recovered." } });
    expect(requests).toHaveLength(2);
  });

  test("fork: a fork knows what only its source was told", async () => {
    const { run } = await setUp(offline, ({ messages }) => {
      const all = messages.map(({ text }) => text).join("\n");
      return all.includes("Which word?") ? `It is ${/word is (\w+)/.exec(all)?.[1]}.` : "Noted.";
    });
    const source = await run("The word is heron");
    expect(await run("Which word?", "--fork", source.record.child)).toMatchObject({
      code: 0,
      record: { text: "It is heron." },
    });
  });

  test(`lasting 500: the run fails as ${outcome("a lasting 500")}`, async () => {
    const { run, configure } = await setUp(offline, () => errors.serverError);
    configure({ patience: "3s" });

    expect(await run("Hello", ...stallFlags("a lasting 500"))).toMatchObject(failed("a lasting 500"));
  });

  test("bad key: the run fails as auth, and the key is not repeated", async () => {
    const { run, brood } = await setUp(offline, () => errors.badKey);

    const result = await run("Hello");
    expect(result).toMatchObject(failed("a bad key"));
    const { stdout: transcript } = await brood("logs", result.record.child, "--json");
    expect(transcript).toContain("API key");
    expect(transcript + JSON.stringify(result.record)).not.toContain("dummy1234");
  });

  test("context overflow: the run fails as context_overflow", async () => {
    const { run } = await setUp(offline, () => errors.overflow);

    expect(await run("Hello")).toMatchObject(failed("a context overflow"));
  });

  test("silent provider: the run fails as stalled", async () => {
    const { run } = await setUp(offline, () => new Promise(() => undefined));

    expect(await run("Hello", ...stallFlags("a silent provider"))).toMatchObject(failed("a silent provider"));
  });

  test("nothing left running: a command that outlives its call ends with the run", async () => {
    const leave = shell("(setsid sleep 600 >/dev/null 2>&1 &); sleep 0.2");
    const { run, processes } = await setUp(offline, async (request) => {
      if (request.messages.some(({ role }) => role === "tool")) left = processes().map(({ args }) => args.join(" "));
      return leave(request);
    });
    let left: string[] = [];

    expect(await run("Sleep", "--approve-all")).toMatchObject({
      code: 0,
      record: { state: "completed", warnings: ["What it left running was ended with the run: `sleep 600`."] },
    });
    expect(left).toContain("sleep 600");
    expect(processes().filter(isAgents)).toEqual([]);
  });
}

/** Whether a process is an agent or comes from one: anything but broodkit's own daemon and watchdog. */
function isAgents({ args }: { args: string[] }): boolean {
  return !args.some((arg) => /^brood|\/dist\/(surfaces\/servers|agents\/process)\//.test(arg));
}
