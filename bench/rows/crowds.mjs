// What many children cost.
import { atMost, mb } from "../figures.mjs";
import { FAKE } from "../lab.mjs";
import { commandOf, proportionalMemory, treeOf } from "../measure.mjs";

const LIVE = 50;
/** acpx has a process for each, and fifty take minutes to start. */
const LIVE_IN_ACPX = 5;

export async function live(lab) {
  lab.configure({ limits: { concurrency: LIVE } });
  const { pid, spawn } = await lab.daemon();
  for (let count = 0; count < LIVE; count++) {
    const child = await spawn({ prompt: "hold", background: true });
    for await (const { kind } of child.messages()) if (kind === "text") break;
  }
  const ours = memoryWithoutAgents([pid]);
  const owners = [];
  while (owners.length < LIVE_IN_ACPX) owners.push((await lab.acpxSession(`s${owners.length}`)).pid);
  const beside = `acpx ${mb(memoryWithoutAgents(owners))} for ${LIVE_IN_ACPX}`;
  return [{ work: `${LIVE} live ACP children, memory less the agents'`, beside, ...atMost(ours, 100, mb) }];
}

function memoryWithoutAgents(supervisors) {
  return proportionalMemory(supervisors.flatMap(treeOf).filter((pid) => commandOf(pid)[1] !== FAKE.command[1]));
}
