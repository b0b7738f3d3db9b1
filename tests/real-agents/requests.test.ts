import { join } from "node:path";
import { expect, test } from "vitest";
import { setUp } from "./harness.js";
import { claude } from "./offline/claude.js";
import { codex } from "./offline/codex.js";
import { gemini } from "./offline/gemini.js";
import { opencode } from "./offline/opencode.js";
import { type Call, callInTurn, type ModelRequest } from "./provider.js";

const COMMAND = "echo one &&\ntouch two";
const REASON = "Use the cache instead";
const QUESTIONS = ["Which bird?", "Which tree?", "Which fish?"].map((question) => ({
  question,
  header: "Choice",
  options: ["First", "Second"].map((label) => ({ label, description: "An option" })),
}));

const call = (name: string, input: object): Call => ({ name, input });
const said = (request?: ModelRequest) => request?.messages.map(({ text }) => text).join("\n") ?? "";

/** Replies to the next request from another process, and gives that request. */
async function reply({ brood }, command: string, ...args: string[]) {
  const open = async () => (await brood("requests", "--json")).stdout;
  let line = "";
  await expect.poll(async () => (line = await open())).not.toBe("");
  const request = JSON.parse(line);
  expect(await brood(command, request.id, ...args)).toMatchObject({ code: 0 });
  return request;
}

test.each([
  {
    offline: opencode,
    directory: "sub",
    calls: (at: (path: string) => string, url: string) => [
      call("question", { questions: QUESTIONS }),
      call("write", { filePath: at("new.txt"), content: "new\n" }),
      call("edit", { filePath: at("a.txt"), oldString: "hello", newString: "bye" }),
      call("write", { filePath: at("a.txt"), content: "over\n" }),
      call("bash", { command: COMMAND, workdir: at("sub"), description: "A command" }),
      call("webfetch", { url, format: "text" }),
    ],
  },
  {
    offline: claude,
    directory: ".",
    calls: (at: (path: string) => string, url: string) => [
      call("AskUserQuestion", { questions: QUESTIONS.map((each) => ({ ...each, multiSelect: false })) }),
      call("Write", { file_path: at("new.txt"), content: "new\n" }),
      call("Read", { file_path: at("a.txt") }),
      call("Edit", { file_path: at("a.txt"), old_string: "hello", new_string: "bye" }),
      call("Write", { file_path: at("a.txt"), content: "over\n" }),
      call("Bash", { command: COMMAND }),
      call("WebFetch", { url, prompt: "Read it" }),
    ],
  },
])("$offline.name's questions, edits, command and fetch can be judged, and a reason is heard", async (agent) => {
  let url = "";
  const world = await setUp(
    (provider) => {
      url = `${provider.url}/page`;
      const offline = agent.offline(provider);
      return { ...offline, env: { ...offline.env, OPENCODE_ENABLE_QUESTION_TOOL: "1" } };
    },
    (request) => callInTurn(agent.calls(at, url), said(request).includes(REASON) ? "Heard." : "Deaf.")(request),
  );
  const at = (path: string) => join(world.project, path);
  world.write("a.txt", "top\nhello\n");
  world.write("sub/b.txt", "");
  const { record: child } = await world.run("Go", "--background");

  expect([
    await reply(world, "answer", "Second"),
    await reply(world, "answer", "A rowan"),
    await reply(world, "deny"),
    await reply(world, "approve"),
    await reply(world, "approve"),
    await reply(world, "approve"),
    await reply(world, "approve"),
    await reply(world, "deny", "--reason", REASON),
  ]).toMatchObject([
    ...QUESTIONS.map(({ question }) => ({ asks: expect.stringContaining(question), options: ["First", "Second"] })),
    { diff: `--- /dev/null\n+++ ${at("new.txt")}\n@@ -0,0 +1,1 @@\n+new\n` },
    { diff: expect.stringContaining("@@ -1,2 +1,2 @@\n top\n-hello\n+bye\n"), paths: [at("a.txt")] },
    { diff: expect.stringContaining("\n-top\n-bye\n+over\n") },
    { input: { command: COMMAND }, cwd: at(agent.directory) },
    { asks: expect.stringContaining(url), input: { url } },
  ]);
  expect(await world.json("wait", child.id)).toMatchObject({ code: 0, record: { text: "Heard." } });
  expect(said(world.requests[1])).toMatch(/bird\?"="Second".*tree\?"="A rowan".*fish\?"=".*what you assumed/);
});

test("a grandchild's questions are answered from another process, also after its tool call has ended", async () => {
  const spawn = (prompt: string, subagent_type: string) => call("brood_spawn_agent", { prompt, subagent_type });
  const ask = (name: string, question: string) => (request: ModelRequest) => {
    const answer = /answered your question "[^"]+":\n\n(\w+)/.exec(said(request))?.[1];
    return answer ? `RESULT-${answer}` : callInTurn([call(name, { question })], "Waiting.")(request);
  };
  const taskOf = (request: ModelRequest) => /TASK-(\w+)/.exec(said(request))?.[1];
  const calls = { LEAD: [spawn("TASK-CHILD", "opencode")], CHILD: [spawn("TASK-A", "opencode"), spawn("B", "claude")] };
  const world = await setUp(
    opencode,
    (request) => {
      if (taskOf(request) === "A") return ask("brood_ask_user", "Which bird?")(request);
      const results = [...new Set(said(request).match(/RESULT-\w+/g))].sort();
      return callInTurn(calls[taskOf(request)], results.join(" ") || "Waiting.")(request);
    },
    [claude, ask("mcp__brood__ask_user", "Which tree?")],
  );
  world.configure({ promoteAfter: "100ms", limits: { depth: 2 } });
  // All are in one directory, where OpenCode sessions that shared a process would see each other's tools.
  const { record: lead } = await world.run("TASK-LEAD", "--background", "--share", "--deny-all");

  const gaveUp = (agent: string) => world.requestsOf(agent).some((each) => said(each).includes("not answered yet"));
  await expect.poll(() => gaveUp("opencode") && gaveUp("claude"), { timeout: 90_000 }).toBe(true);
  for (const line of (await world.brood("requests", "--json")).stdout.trim().split("\n")) {
    const { id, asks } = JSON.parse(line);
    await world.brood("answer", id, asks === "Which bird?" ? "heron" : "rowan");
  }

  expect((await world.json("wait", lead.id)).record).toMatchObject({ text: "RESULT-heron RESULT-rowan" });
  const ourTools = (task: string) =>
    world.requests.findLast((each) => taskOf(each) === task)?.tools.filter((name) => name.startsWith("brood_"));
  expect(ourTools("A")).toEqual(["brood_ask_user"]);
  expect(ourTools("CHILD")).toEqual(expect.arrayContaining(["brood_ask_user", "brood_spawn_agent"]));
});

test.each([
  {
    offline: codex,
    calls: [
      call("mcp__brood__ask_user", { question: "Which bird?" }),
      call("request_user_input", { questions: [{ ...QUESTIONS[1], id: "tree" }] }),
    ],
  },
  { offline: gemini, calls: [call("mcp_brood_ask_person", { question: "Which bird?" })] },
])("$offline.name asks without approval, and its model gets the answers", async ({ offline, calls }) => {
  const world = await setUp(offline, callInTurn(calls, "Finished."));
  Object.assign(world.env, { CODEX_CONFIG: JSON.stringify({ features: { default_mode_request_user_input: true } }) });
  const { record: child } = await world.run("Go", "--background", "--deny-all");

  for (const index of calls.keys()) await reply(world, "answer", `Answer ${index}`);
  expect(await world.json("wait", child.id)).toMatchObject({ code: 0, record: { text: "Finished." } });
  for (const index of calls.keys()) expect(said(world.requests.at(-1))).toContain(`Answer ${index}`);
});
