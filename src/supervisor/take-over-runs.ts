import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { abandon, BroodError, type Lifecycle, recover, someOf } from "../lifecycle/index.js";

const MOST_NAMED = 5;

/**
 * Deals with the runs that the home's last owner left. A tethered owner's runs end with it, even if it is killed, so
 * it leaves a file that tells the next owner. That is sound only if they are all its own: it takes up nobody else's.
 */
export async function takeOverRuns(life: Lifecycle, home: string, tethered: boolean): Promise<void> {
  const sign = join(home, "tethered");
  if (existsSync(sign)) await abandon(life);
  else if (tethered) refuseLeftWork(life, home);
  else await recover(life);
  await life.store.saved();
  if (tethered) writeFileSync(sign, "");
  else rmSync(sign, { force: true });
}

function refuseLeftWork(life: Lifecycle, home: string): void {
  const ids = life.store.children("live").map(({ id }) => id);
  if (ids.length === 0) return;
  throw new BroodError(
    "unavailable",
    `An earlier supervisor left unfinished work in ${home} (${someOf(ids, MOST_NAMED)}), ` +
      "which --no-daemon would cancel. Finish it with `brood wait`, end it with `brood cancel`, " +
      "or set BROOD_HOME to another folder.",
  );
}
