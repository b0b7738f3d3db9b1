// A program that hosts a supervisor itself. `node hosted.mjs LIBRARY` prints its result as JSON.
import { once } from "node:events";
import { median } from "./measure.mjs";

const { defineAgent, openSupervisor } = await import(process.argv[2]);

let lastReturn;
const brood = await openSupervisor({
  agents: {
    quick: defineAgent(async () => {
      lastReturn = process.hrtime.bigint();
      return "Done.";
    }),
    holder: defineAgent(async ({ signal }) => {
      await once(signal, "abort");
    }),
  },
});
try {
  console.log(JSON.stringify(await wake()));
} finally {
  await brood.close();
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
