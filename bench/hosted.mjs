// Programs that host a supervisor themselves. `node hosted.mjs NAME LIBRARY` prints one's result as JSON.
import assert from "node:assert/strict";
import { once } from "node:events";
import { median, peakResidentMemory, wallOf } from "./measure.mjs";

const { defineAgent, openSupervisor } = await import(process.argv[3]);

const CHILDREN = 10_000;
const AT_ONCE = 100;

let lastReturn;
let holding = 0;
const brood = await openSupervisor({
  limits: { concurrency: CHILDREN },
  agents: {
    quick: defineAgent(async () => {
      lastReturn = process.hrtime.bigint();
      return "Done.";
    }),
    holder: defineAgent(async ({ signal }) => {
      holding++;
      await once(signal, "abort");
    }),
  },
});
try {
  console.log(JSON.stringify(await { throughput, crowd, wake }[process.argv[2]]()));
} finally {
  await brood.close();
}

/** Children a second, each spawned, run, reported and acknowledged. */
async function throughput() {
  const wall = await wallOf(() =>
    inLanes(async () => {
      const child = await brood.spawn({ agent: "quick", prompt: "Work." });
      assert.equal((await child.wait()).text, "Done.");
    }),
  );
  return CHILDREN / (wall / 1000);
}

/** Peak memory, with every child in the middle of its turn. */
async function crowd() {
  await inLanes(() => brood.spawn({ agent: "holder", prompt: "Hold.", background: true }));
  while (holding < CHILDREN) await new Promise(setImmediate);
  return peakResidentMemory(process.pid);
}

/** From a child's return to the moment at which its parent, an ACP process that waits on its children, is prompted. */
async function wake() {
  const parent = await brood.spawn({ agent: "fake", prompt: "time", background: true });
  const below = { prompt: "Work.", parent: parent.id, background: true };
  await brood.spawn({ agent: "holder", ...below });
  const delays = [];
  for await (const { kind, text } of parent.messages()) {
    if (kind !== "text") continue;
    if (lastReturn && delays.push(Number(BigInt(text) - lastReturn) / 1e6) === 101) break;
    while ((await parent.show()).waiting?.on !== "children") await new Promise(setImmediate);
    await brood.spawn({ agent: "quick", ...below });
  }
  return median(delays);
}

async function inLanes(work) {
  const lane = async () => {
    for (let done = 0; done < CHILDREN / AT_ONCE; done++) await work();
  };
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
}
