// How long it takes for one thing to lead to the next.
import assert from "node:assert/strict";
import { spawn as start } from "node:child_process";
import { once } from "node:events";
import { atLeast, atMost, ms, times, timesRelease } from "../figures.mjs";
import { FAKE } from "../lab.mjs";
import { median, medians, wallOf } from "../measure.mjs";

export async function followup(lab) {
  const daemon = await lab.daemon();
  const builds = await lab.withRelease(async (each) => {
    const { spawn } = each === lab ? daemon : await each.daemon();
    const child = await spawn({ prompt: "hello", keepAlive: 60, background: true });
    await child.wait();
    return () => wallOf(async () => (await child.send("hello")).wait());
  });
  const threeCalls = async () => {
    for (let calls = 0; calls < 3; calls++) await daemon.api.acknowledge({ lease: 0 });
  };
  const { ours, release, empty } = await medians(101, { ...builds, empty: () => wallOf(threeCalls) });
  const bare = median(JSON.parse((await lab.bare("hello", "101")).stdout).turns);
  const session = await lab.acpxSession();
  const { acpx } = await medians(5, { acpx: async () => (await session.prompt("hello")).wall });
  return [
    {
      work: "follow-up on a warm process, through `connect`",
      ours: ms(ours),
      release: ms(release),
      beside: `bare ${ms(bare)}, three empty calls ${ms(empty)}`,
      ...atMost(ours / release, 0.5, timesRelease),
    },
    {
      work: "the same",
      beside: `acpx's command ${ms(acpx)}`,
      ...atLeast(acpx / ours, 100, (ratio) => `${times(ratio)} faster`),
    },
  ];
}

export async function limit(lab) {
  const builds = await lab.withRelease(async (each) => {
    each.configure({ agents: { fake: { ...FAKE, dialect: "opencode" } } });
    const { spawn } = await each.daemon();
    return async () => {
      const { text, error } = await (await spawn({ prompt: "limit", permissions: "approve-all" })).wait();
      const reported = process.hrtime.bigint();
      assert.equal(error.kind, "quota", error.message);
      return Number(reported - BigInt(text)) / 1e6;
    };
  });
  const { ours, release, exit } = await medians(11, { ...builds, exit: exitOfAgent });
  const [work, beside] = ["usage-limit line to report", `the agent's exit ${ms(exit)}`];
  return [{ work, ours: ms(ours), release: ms(release), beside, ...atMost(ours / release, 0.5, timesRelease) }];
}

/** From the end of its input, once it is running. */
async function exitOfAgent() {
  const agent = start(FAKE.command[0], FAKE.command.slice(1));
  agent.stdin.write('{"id":1,"method":"initialize"}\n');
  await once(agent.stdout, "data");
  agent.stdin.end();
  return wallOf(() => once(agent, "exit"));
}

export async function wake(lab) {
  return [{ work: "a child's end to its idle parent's next prompt", ...atMost(await lab.hosted("wake"), 5, ms) }];
}
