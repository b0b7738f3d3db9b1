import { expect, test } from "vitest";
import { read, repository, traces } from "../support/repository.js";
import { setUp } from "./harness.js";
import { claude } from "./offline/claude.js";
import { opencode } from "./offline/opencode.js";

const everything = ({ messages }) => messages.map(({ text }) => text).join("\n");
const edit = (oldString, newString) => ({
  toolCalls: [{ name: "edit", arguments: JSON.stringify({ filePath: "a.txt", oldString, newString }) }],
});

test("OpenCode writes, Claude rejects once, OpenCode mends, and Claude approves", async () => {
  const author = (request) => {
    const isMending = everything(request).includes("It is spelled world.");
    if (request.toolResult !== undefined) return isMending ? "Mended." : "Written.";
    return isMending ? edit("wrold", "world") : edit("hello", "hello wrold");
  };
  const reviewer = (request) => {
    const approved = everything(request).includes("+hello world");
    return JSON.stringify({ approved, findings: approved ? "It is right." : "It is spelled world." });
  };
  const { run, project, requestsOf } = await setUp(opencode, author, [claude, reviewer]);
  repository({ "a.txt": "hello\n" }, project);

  const { code, record } = await run("Greet the world", "--worktree", "--approve-all", "--review", "claude");
  expect(record).toMatchObject({
    state: "completed",
    text: "Mended.",
    review: { agent: "claude", approved: true, rounds: 2, findings: "It is right." },
  });
  expect(code).toBe(0);
  expect(read(record.worktree.path, "a.txt")).toBe("hello world\n");
  expect(everything(requestsOf("claude")[0])).toMatch(/Greet the world.*Written\..*\+hello wrold/s);
  expect(traces(project).filter((trace) => !trace.includes(record.child))).toEqual([]);
});
