import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { setUp } from "./harness.js";
import { opencode } from "./offline/opencode.js";

const tool = (name, input) => ({ name, arguments: JSON.stringify(input) });
const everything = ({ messages }) => messages.map(({ text }) => text).join("\n");
const lastPrompt = ({ messages }) => messages.findLast(({ role }) => role === "user").text;

test("a fork of real OpenCode, made in the middle of a tool call, knows what only its source was told", async () => {
  const { run, json, requests } = await setUp(opencode, (request) => {
    if (lastPrompt(request).endsWith("Which colour?"))
      return `It is ${/colour is (\w+)/.exec(everything(request))?.[1]}.`;
    return (
      request.toolResult ?? {
        toolCalls: [tool("brood_spawn_agent", { prompt: "Which colour?", fork_context: true, name: "twin" })],
      }
    );
  });
  expect((await run("The colour is teal.")).record.text).toContain("It is teal.");

  const forked = requests.find((request) => lastPrompt(request).endsWith("Which colour?"));
  expect(everything(forked)).not.toContain("<brood-history>");
  expect(forked.messages.slice(-3).map(({ role }) => role)).toEqual(["assistant", "tool", "user"]);
  expect((await json("show", "twin")).record.state).toBe("completed");
});

test("a real coordinator's own edit is refused while two workers in worktrees change one file, and one is merged", async () => {
  const edit = (newString) => tool("edit", { filePath: "a.txt", oldString: "hello", newString });
  const worker = (name) => tool("brood_spawn_agent", { prompt: `WRITE ${name}`, name, isolation: "worktree" });
  const { run, brood, write, read, project } = await setUp(opencode, (request) => {
    const word = /WRITE (\w+)/.exec(lastPrompt(request))?.[1];
    const results = request.messages.filter(({ role }) => role === "tool").length;
    if (word) return results === 0 ? { toolCalls: [edit(word)] } : `Wrote ${word}.`;
    if (results === 0) return { toolCalls: [edit("mine")] };
    return results === 1 ? { toolCalls: [worker("one"), worker("two")] } : "Both have reported.";
  });
  write("a.txt", "hello\n");
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], { cwd: project });
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "Begin"],
  ])
    git(...args);

  expect(await run("Lead this", "--coordinator", "--approve-all")).toMatchObject({
    code: 0,
    record: { text: "Both have reported." },
  });
  expect(read("a.txt")).toBe("hello\n");
  expect((await brood("diff", "two")).stdout).toContain("+two");
  expect(await brood("merge", "one", "two")).toMatchObject({ code: 1 });
  expect(read("a.txt")).toBe("one\n");
});
