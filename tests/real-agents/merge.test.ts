import { expect, test } from "vitest";
import { git, repository } from "../support/repository.js";
import { setUp } from "./harness.js";
import { opencode } from "./offline/opencode.js";
import { callThenSay, type Script } from "./provider.js";

/** It changes the greeting as its task says. Asked to mend, it reads the file, and joins the two sides that it sees. */
const model: Script = (request) => {
  const { messages, toolResult } = request;
  const prompt = messages.findLast(({ role }) => role === "user")?.text ?? "";
  const edit = (oldString?: string, newString?: string) =>
    callThenSay("edit", { filePath: "a.txt", oldString, newString }, "Finished.");
  if (!prompt.includes("These files conflict: a.txt")) return edit("hello", /Say (\w+)/.exec(prompt)?.[1])(request);
  const [conflict, ours, theirs] = /<{7}.*\n(.*)\n={7}\n(.*)\n>{7}.*/.exec(toolResult ?? "") ?? [];
  if (conflict) return edit(conflict, `${ours} and ${theirs}`)({ ...request, toolResult: undefined });
  return callThenSay("bash", { command: "cat a.txt", description: "Read it" }, "Resolved.")(request);
};

test("two OpenCode children edit one line, the second resolves its conflict, and both land", async () => {
  const { run, brood, project, read, requests } = await setUp(opencode, model);
  repository({ "a.txt": "hello\n" }, project);
  const ids: string[] = [];
  for (const word of ["bye", "ciao"]) ids.push((await run(`Say ${word}`, "--worktree", "--approve-all")).record.child);

  const merged = await brood("merge", ...ids, "--resolve", "--check", "test $(wc -l < a.txt) = 1");
  expect(merged, merged.stdout + merged.stderr).toMatchObject({ code: 0 });
  expect(read("a.txt")).toBe("bye and ciao\n");
  expect(git(project, "log", "--format=%s")).toBe("Say ciao\nSay bye\nStart");
  expect(requests.at(-1)?.messages).toContainEqual({ role: "user", text: expect.stringContaining("Say ciao") });
  expect(git(project, "worktree", "list").split("\n")).toHaveLength(1);
});
