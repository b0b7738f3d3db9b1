import { expect, test } from "vitest";
import { setUp } from "./harness.js";
import { gemini } from "./offline/gemini.js";
import { opencode } from "./offline/opencode.js";
import { callInTurn, refuse } from "./provider.js";

const RESULTS = ["RESULT-NEAR", "RESULT-ONE", "RESULT-TWO", "It failed (quota)"];

const spawn = (prompt, run_in_background, subagent_type) => ({
  name: "brood_spawn_agent",
  arguments: JSON.stringify({ prompt, run_in_background, subagent_type }),
});
const said = ({ messages }) =>
  messages
    .filter(({ role }) => role !== "assistant")
    .map(({ text }) => text)
    .join("\n");
const taskOf = ({ messages }) => /TASK-(\w+)/.exec(messages.find(({ role }) => role === "user").text)[1];

test("an OpenCode lead's model gets a foreground result, two background results and a usage limit once each", async () => {
  const { run, requests } = await setUp(opencode, (request) => {
    const task = taskOf(request);
    if (task === "LIMITED") return refuse(429, "Usage limit reached", 4 * 60 * 60);
    if (task !== "LEAD") return `RESULT-${task}`;
    const results = request.messages.filter(({ role }) => role === "tool").length;
    if (results === 0) return { toolCalls: [spawn("TASK-NEAR", false)] };
    if (results === 1) return { toolCalls: ["ONE", "TWO", "LIMITED"].map((each) => spawn(`TASK-${each}`, true)) };
    return `Heard of ${RESULTS.filter((result) => said(request).includes(result)).length}.`;
  });

  // Under --deny-all, so that it also shows that our tools need no approval.
  expect(await run("TASK-LEAD", "--deny-all")).toMatchObject({ code: 0, record: { run: 1, text: "Heard of 4." } });
  const last = requests.findLast((request) => taskOf(request) === "LEAD");
  expect(RESULTS.map((result) => said(last).split(result).length - 1)).toEqual([1, 1, 1, 1]);
  expect(last.messages.find(({ role }) => role === "tool").text).toContain("RESULT-NEAR");
});

test("an OpenCode lead's Gemini child inherits --deny-all, and the lead answers from its report", async () => {
  const edit = { name: "write_file", input: { file_path: "a.txt", content: "bye\n" } };
  const { run, write, read } = await setUp(
    opencode,
    ({ toolResult }) => toolResult ?? { toolCalls: [spawn("TASK-EDIT", false, "gemini")] },
    [gemini, callInTurn([edit], "")],
  );
  write("a.txt", "hello\n");
  expect((await run("TASK-LEAD", "--deny-all")).record.text).toContain("It failed (denied)");
  expect(read("a.txt")).toBe("hello\n");
});
