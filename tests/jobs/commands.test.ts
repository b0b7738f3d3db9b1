import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fillRows } from "../../src/plans/rows/fill.js";
import { Cli } from "../support/cli.js";
import { readLog } from "../support/world.js";

test("a key is filled like the prompt, and an empty or repeated one names its line", () => {
  const fill = (text: string, key = "T-{id}") => fillRows("t.csv", `id,path\n${text}`, { prompt: "Fix {path}", key });
  expect(fill("1,a\n2,a").rows.map(({ key }) => key)).toEqual(["T-1", "T-2"]);
  expect(() => fill("1,a\n,b\n\n1,c")).toThrow(/line 3 has an empty key.*\n.*line 5 has the same key as line 2/);
  expect(() => fill("1,a", "id")).toThrow("--key has no placeholder");
});

test("a job is cancelled, retried and waited for by its name, and says what is left to do", async () => {
  const cli = new Cli();
  cli.agents({ a: [cli.gate(), { say: "Done" }] });
  writeFileSync(cli.path("rows.txt"), "a\nb");
  await cli.run("map", "rows.txt", "-p", "Fix {}", "--job", "night", "--key", "k-{}", "--background");
  expect(await cli.json("cancel", "--job", "night")).toHaveLength(2);
  expect((await cli.run("jobs")).stdout).toMatch(/night +2 cancelled[\s\S]*\n {2}brood retry --job night\n$/);
  cli.open();
  expect(await cli.run("retry", "--job", "night")).toMatchObject({ code: 0, stderr: "\nJob night: 2 completed\n" });
  const [reports, children, both] = await Promise.all([
    cli.json("wait", "--job", "night"),
    cli.json("ps", "--job", "night"),
    cli.run("wait", "x", "--job", "night"),
  ]);
  expect(reports).toMatchObject([1, 2].map((row) => ({ row, run: 2, text: "Done" })));
  expect(children).toMatchObject([{ key: "k-a" }, { key: "k-b" }]);
  expect(both).toMatchObject({ code: 2, stderr: expect.stringContaining("not both") });
});

test("a follow-up with a key that completed is not given again after a kill -9", async () => {
  const cli = new Cli();
  cli.agents({ a: { turns: [{ steps: [{ echo: true }] }], log: cli.path("log") } });
  await cli.run("run", "--name", "n", "first");
  const sent = await cli.json("send", "n", "second", "--key", "k");
  process.kill(await cli.daemonPid(), "SIGKILL");
  expect(await cli.json("send", "n", "second", "--key", "k")).toMatchObject([{ id: sent[0].id, run: 2 }]);
  expect(readLog(cli.path("log")).prompts).toHaveLength(2);
});
