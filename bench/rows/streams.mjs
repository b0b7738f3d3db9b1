// What it costs to store a flood of text.
import assert from "node:assert/strict";
import { join } from "node:path";
import { atLeast, atMost, mb, ms, times, timesLess } from "../figures.mjs";
import { inLab } from "../lab.mjs";
import { cpuDuring, medians, peakResidentMemory, sizeOnDisk } from "../measure.mjs";

const CHUNK_BYTES = 32;

export async function chunks(lab) {
  const count = 100_000;
  const daemon = await warmDaemon(lab);
  // A search indexes at once what would otherwise be indexed a few seconds after the run.
  const index = () => cpuDuring(daemon.pid, () => daemon.api.search({ text: "absent" }));
  const { ours, bare } = await medians(5, {
    ours: async () => (await stream(daemon, count)) + (await index()),
    bare: async () => JSON.parse((await lab.bare(`stream ${count}`)).stdout).cpu,
  });
  const session = await lab.acpxSession();
  const acpx = await cpuDuring(session.pid, () => session.prompt(`stream ${count}`));

  const disk = await inLab(async (fresh) => {
    await fresh.brood("run", "--no-daemon", `stream ${count}`);
    return sizeOnDisk(fresh.home);
  });
  const text = (count * CHUNK_BYTES) / 1e6;
  return [
    {
      work: "100,000 chunks, stored and indexed, CPU",
      ours: ms(ours),
      beside: `bare ${ms(bare)}, acpx ${ms(acpx)}`,
      ...atLeast(acpx / ours, 25, (ratio) => `${timesLess(ratio)} than acpx`),
    },
    {
      work: "the same, on disk",
      ours: mb(disk),
      beside: `the text ${mb(text)}, acpx ${mb(sizeOnDisk(join(lab.folder, ".acpx")))}`,
      ...atMost(disk / text, 1.5, times),
    },
  ];
}

export async function million(lab) {
  const daemon = await warmDaemon(lab);
  const tenth = await stream(daemon, 100_000);
  let peak;
  const whole = await stream(daemon, 1_000_000, () => {
    peak = peakResidentMemory(daemon.pid);
  });
  return [
    {
      work: "1,000,000 chunks, CPU",
      ours: ms(whole),
      beside: `a tenth of them ${ms(tenth)}`,
      ...atMost(whole / tenth, 10, times),
    },
    { work: "the same, peak resident memory", ...atMost(peak, 200, mb) },
  ];
}

/** One that has loaded its code. */
async function warmDaemon(lab) {
  const daemon = await lab.daemon();
  await stream(daemon, 1);
  return daemon;
}

/** The daemon's CPU time from the spawn until the run has ended. Then the report shows that all was stored. */
async function stream({ pid, api, spawn }, count, onStored) {
  let child;
  const cpu = await cpuDuring(pid, async () => {
    child = await spawn({ prompt: `stream ${count}`, background: true });
    let listing = await api.list({});
    while (listing.children.length > 0) listing = await api.list({ after: listing.revision });
  });
  onStored?.();
  assert.equal((await child.wait()).text.length, count * CHUNK_BYTES);
  return cpu;
}
