import { expect, test } from "vitest";
import { setUp } from "./harness.js";
import { opencode } from "./offline/opencode.js";
import { type ModelRequest, refuse } from "./provider.js";

const FOUR_HOURS = 4 * 60 * 60;

const promptsIn = ({ messages }: ModelRequest) =>
  messages.filter(({ role }) => role === "user").map(({ text }) => text);
const agentsAmong = (processes: { pid: number; args: string[] }[]) =>
  processes.filter(({ args }) => args.includes("acp")).map(({ pid }) => pid);

test("three children share one OpenCode process, and one of them meets a usage limit alone", async () => {
  let letAnswer = () => {};
  const mayAnswer = new Promise<void>((resolve) => {
    letAnswer = resolve;
  });
  const { run, json, requests, processes } = await setUp(opencode, async (request) => {
    const colour = /Say (\w+)/.exec(promptsIn(request).join("\n"))?.[1];
    if (!colour) return refuse(429, "The usage limit has been reached", FOUR_HOURS);
    await mayAnswer;
    return colour;
  });
  const shared = ["--share", "--no-delegate"];

  try {
    for (const colour of ["red", "blue"]) await run(`Say ${colour}`, ...shared, "--background", "--name", colour);
    await expect.poll(() => requests.length).toBe(2);
    const agents = agentsAmong(processes());
    expect(agents).toHaveLength(1);

    const limited = await run("Use up the quota", ...shared);
    expect(limited).toMatchObject({ code: 75, record: { state: "failed", error: { kind: "quota" } } });
    expect(agentsAmong(processes())).toEqual(agents);
  } finally {
    letAnswer();
  }

  for (const colour of ["red", "blue"]) {
    expect(await json("wait", colour)).toMatchObject({ code: 0, record: { state: "completed", text: colour } });
  }
  expect(requests).toHaveLength(3);
  await expect.poll(() => agentsAmong(processes())).toEqual([]);
});

test("a follow-up under --keep-alive goes to the same OpenCode process, which has the conversation", async () => {
  const { run, json, processes } = await setUp(opencode, (request) => `Prompt ${promptsIn(request).length}`);

  const { record: first } = await run("One", "--keep-alive", "5m");
  expect(first).toMatchObject({ state: "completed", text: "Prompt 1" });
  const warm = agentsAmong(processes());
  expect(warm).toHaveLength(1);

  const { record: second } = await json("send", first.child, "Two");
  expect(second).toMatchObject({ state: "completed", run: 2, text: "Prompt 2" });
  expect(agentsAmong(processes())).toEqual(warm);
});
