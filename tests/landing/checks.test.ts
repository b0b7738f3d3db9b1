import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Cli } from "../support/cli.js";
import { isRunning } from "../support/processes.js";
import { scratch, world } from "../support/world.js";

const schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"], additionalProperties: false };

describe("--schema", () => {
  test.each(['{"n": 1}', 'Here:\n```json\n{"n": 0.5}\n```\nI mean\n```json\n{"n": 1}\n```', 'The answer is {"n": 1}.'])(
    "finds the output in %j",
    async (text) => {
      const { start } = await world();
      const [child, turn] = await start({ schema });
      expect(turn.instructions).toContain(JSON.stringify(schema));
      turn.end(text);
      expect(await child.wait()).toMatchObject({ state: "completed", output: { n: 1 }, text });
    },
  );

  test.each([
    ['{"n": 2}', { state: "completed", output: { n: 2 } }],
    ['[{"n": 2}]', { state: "failed", error: { kind: "invalid_output" } }],
  ])("gives one repair turn, which says what is wrong; then %j ends it", async (second, ending) => {
    const { start, turnOf } = await world();
    const [child, turn] = await start({ schema });
    turn.end('{"n": "one"}');
    const repair = await turnOf(child);
    expect(repair.text).toContain("/n must be integer");
    repair.end(second);
    const report = await child.wait();
    expect(report).toMatchObject({ ...ending, run: 1 });
    expect("output" in report).toBe("output" in ending);
  });

  test("judges only the last message of a run that waited on children", async () => {
    const { start, turnOf } = await world();
    const [child, turn] = await start({ schema: { $schema: "http://json-schema.org/draft-07/schema#", type: "null" } });
    const [, below] = await start({ background: true }, turn);
    turn.end("not yet");
    below.end();
    const woken = await turnOf(child);
    expect(woken.text).not.toContain("schema");
    woken.end("null");
    expect(await child.wait()).toMatchObject({ state: "completed", output: null });
  });

  test("is read from a file as people save it, and a bad one starts nothing", async () => {
    const cli = new Cli().agents({ agent: [{ say: '{"n": 3}' }] });
    writeFileSync(cli.path("good.json"), Buffer.from(`\ufeff// mine\r\n${JSON.stringify(schema)}`, "utf16le"));
    writeFileSync(cli.path("bad.json"), '{"type": "objekt"}');
    expect(await cli.run("run", "--schema", "bad.json", "x")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("type"),
    });
    expect(await cli.json("ps", "--all")).toEqual([]);
    expect(await cli.json("run", "--schema", "good.json", "x")).toMatchObject([{ output: { n: 3 } }]);
  });
});

describe("--check", () => {
  const check = 'test -f fixed || { echo "2 tests failed"; exit 3; }';

  test.each([true, false])("runs in the child's directory, with one repair turn (repaired: %s)", async (repaired) => {
    const cwd = scratch();
    const { start, turnOf } = await world();
    const [child, turn] = await start({ check, cwd });
    turn.end("done");
    const repair = await turnOf(child);
    expect(repair.text).toMatch(/exited with code 3\.\s+2 tests failed/);
    if (repaired) writeFileSync(join(cwd, "fixed"), "");
    repair.end("done again");
    expect(await child.wait()).toMatchObject(
      repaired ? { state: "completed" } : { error: { kind: "check" }, text: "done again" },
    );
  });

  test.each(["cancel", "stall"])("that hangs is ended by a %s, with all that it started", async (how) => {
    const cwd = scratch();
    const { start, turnOf, clock } = await world();
    const [child, turn] = await start({ check: "sleep 600 & echo $! > tmp; mv tmp pid; wait", cwd });
    turn.end();
    await expect.poll(() => existsSync(join(cwd, "pid"))).toBe(true);
    if (how === "cancel") await child.cancel();
    else {
      clock.advance(900_000);
      expect((await turnOf(child)).text).toContain("was silent for 900 s");
    }
    expect(isRunning(Number(readFileSync(join(cwd, "pid"), "utf8")))).toBe(false);
    expect(clock.pending).toEqual([]);
  });
});
