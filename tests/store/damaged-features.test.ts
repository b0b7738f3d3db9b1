import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { defineAgent } from "../../src/index.js";
import { openDatabase } from "../../src/store/sqlite.js";
import { runProgram } from "../support/program.js";
import { scratch, world } from "../support/world.js";

function damage(home: string, sql: string): void {
  const database = openDatabase(join(home, "brood.db"));
  database.exec(sql);
  database.close();
}

test("a request of the wrong shape is dropped, and its run goes on", async () => {
  const crashed = scratch();
  const program = `
    const puppet = defineAgent(async (turn) => turn.tools().ask_user.execute({ question: "Which port?" }));
    const brood = await openSupervisor({ home: ${JSON.stringify(crashed)}, agents: { puppet }, promoteAfter: "1ms" });
    const child = await brood.spawn({ agent: "puppet", name: "asker", prompt: "x", permissionTimeout: "never" });
    for await (const { kind } of child.messages()) if (kind === "text") break;
    await new Promise(setImmediate).then(() => child.show());
    process.kill(process.pid, "SIGKILL");`;
  expect(await runProgram(program)).toMatchObject({ signal: "SIGKILL", stderr: "" });
  for (const change of ["'$.asks', 7", "'$.child', 'gone'", "'$.until', 'soon'", "'$.options', 'a'", "'$.id', null"]) {
    const home = scratch();
    cpSync(crashed, home, { recursive: true });
    damage(home, `UPDATE requests SET body = json_set(body, ${change})`);
    const { brood } = await world({ home });
    expect(await brood.requests()).toEqual([]);
    expect(await (await brood.get("asker")).wait()).toMatchObject({ state: "completed" });
  }
});

test("a map's damaged spending and a notification of the wrong shape stop nothing", async () => {
  const paid = defineAgent(async function* () {
    yield { kind: "usage", usage: { costUsd: 1 } };
  });
  const options = { agent: "paid", prompt: String, maxCost: 10 };
  const { brood: first, home } = await world({ agents: { paid } });
  await first.job("j").map([1], options);
  await first.close();
  damage(
    home,
    `UPDATE usage SET costUsd = CAST(x'e282' AS TEXT), inputTokens = x'00', outputTokens = 'many';
     INSERT INTO notifications VALUES (99, '{"event": 1}')`,
  );
  const warn = vi.spyOn(process, "emitWarning");
  onTestFinished(() => warn.mockRestore());
  const { brood } = await world({ home, agents: { paid } });
  expect(await brood.job("j").map([1, 2], options)).toMatchObject([{ state: "completed" }, { state: "completed" }]);
  expect(warn).not.toHaveBeenCalled();
});
