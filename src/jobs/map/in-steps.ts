import { setTimeout as sleep } from "node:timers/promises";
import { type Core, perSupervisor } from "../../features/feature.js";
import type { JobRow } from "../jobs.js";
import type { Placement } from "../place.js";
import type { KeyedRow } from "./rows.js";

const [FEWEST_IN_STEP, LONGEST_STEP, PAUSE] = [200, 30, 2];

/** By job, the pause between two steps. */
const pausesOf = perSupervisor(() => new Map<string, Promise<void>>());

/** Places the rows in order. A large map takes several steps, between which other calls are served. */
export async function placeInSteps(
  core: Core,
  job: JobRow,
  rows: KeyedRow[],
  place: (row: KeyedRow) => Promise<Placement>,
): Promise<Map<KeyedRow, Promise<Placement>>> {
  const { life, database } = core;
  const placing = new Map<KeyedRow, Promise<Placement>>();
  let stepEnds = performance.now() + LONGEST_STEP;
  for (const row of rows) {
    if (placing.size >= FEWEST_IN_STEP && performance.now() > stepEnds) {
      const pause = database.saved().then(() => sleep(PAUSE));
      pausesOf(core).set(job.id, pause);
      try {
        await pause;
      } finally {
        pausesOf(core).delete(job.id);
      }
      stepEnds = performance.now() + LONGEST_STEP;
    }
    // Outside a transaction, each row's every read would take a lock of its own.
    database.begin();
    const placed = place(row);
    // The caller hears of a failure once all are placed.
    placed.catch(() => undefined);
    placing.set(row, placed);
  }
  life.slots.grant();
  return placing;
}

/** Resolves once no map of the job is half placed. */
export async function rowsArePlaced(core: Core, job: JobRow): Promise<void> {
  while (pausesOf(core).has(job.id)) await pausesOf(core).get(job.id);
}
