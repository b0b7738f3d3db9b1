// What it costs to store a flood of text.
import assert from "node:assert/strict";
import { join } from "node:path";
import { atLeast, atMost, besideRelease, mb, ms, times } from "../figures.mjs";
import { inLab } from "../lab.mjs";
import { cpuDuring, medians, peakResidentMemory, sizeOnDisk } from "../measure.mjs";

const CHUNK_BYTES = 32;

export async function chunks(lab) {
  const count = 100_000;
  const daemons = await lab.withRelease(warmDaemon);
  // A search indexes at once what would otherwise be indexed a few seconds after the run.
  const index = ({ pid, api }) => cpuDuring(pid, () => api.search({ text: "absent" }));
  const { ours, release, bare } = await medians(5, {
    ours: async () => (await stream(daemons.ours, count)) + (await index(daemons.ours)),
    release: async () => (await stream(daemons.release, count)) + (await index(daemons.release)),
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
      beside: `bare ${ms(bare)}`,
      ...besideRelease({ ours, release }),
    },
    { work: "the same", beside: `acpx ${ms(acpx)}`, ...atLeast(acpx / ours, 25, (ratio) => `${times(ratio)} less`) },
    {
      work: "the same, on disk",
      ours: mb(disk),
      beside: `the text ${mb(text)}, acpx ${mb(sizeOnDisk(join(lab.folder, ".acpx")))}`,
      ...atMost(disk / text, 1.5, times),
    },
  ];
}

export async function million(lab) {
  const { ours, release } = await lab.withRelease(async (each) => {
    const daemon = await warmDaemon(each);
    const tenth = await stream(daemon, 100_000);
    let storing;
    const whole = await stream(daemon, 1_000_000, () => {
      storing = peakResidentMemory(daemon.pid);
    });
    return { tenth, whole, storing };
  });
  return [
    {
      work: "1,000,000 chunks, CPU",
      ours: ms(ours.whole),
      release: ms(release.whole),
      beside: `a tenth of them ${ms(ours.tenth)}`,
      ...atMost(ours.whole / ours.tenth, 10, times),
    },
    { work: "the same, peak resident memory", release: mb(release.storing), ...atMost(ours.storing, 200, mb) },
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
