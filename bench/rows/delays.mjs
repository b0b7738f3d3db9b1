// How long it takes for one thing to lead to the next.
import assert from "node:assert/strict";
import { atLeast, atMost, ms, times } from "../figures.mjs";
import { FAKE } from "../lab.mjs";
import { median, medians, wallOf } from "../measure.mjs";

export async function followup(lab) {
  const { spawn } = await lab.daemon();
  const child = await spawn({ prompt: "hello", keepAlive: 60, background: true });
  await child.wait();
  const { ours } = await medians(101, { ours: () => wallOf(async () => (await child.send("hello")).wait()) });
  const bare = median(JSON.parse((await lab.bare("hello", "101")).stdout).turns);
  const session = await lab.acpxSession();
  const { acpx } = await medians(5, { acpx: async () => (await session.prompt("hello")).wall });
  return [
    {
      work: "follow-up on a warm process, through `connect`",
      ours: ms(ours),
      beside: `bare ${ms(bare)}, acpx's command ${ms(acpx)}`,
      ...atLeast(acpx / ours, 100, (ratio) => `${times(ratio)} faster`),
    },
  ];
}

export async function limit(lab) {
  lab.configure({ agents: { fake: { ...FAKE, dialect: "opencode" } } });
  const { spawn } = await lab.daemon();
  const { delay } = await medians(11, {
    async delay() {
      const { text, error } = await (await spawn({ prompt: "limit", permissions: "approve-all" })).wait();
      const reported = process.hrtime.bigint();
      assert.equal(error.kind, "quota", error.message);
      return Number(reported - BigInt(text)) / 1e6;
    },
  });
  return [{ work: "usage-limit line to report", ...atMost(delay, 50, ms) }];
}

export async function wake(lab) {
  return [{ work: "a child's end to its idle parent's next prompt", ...atMost(await lab.hosted("wake"), 5, ms) }];
}
