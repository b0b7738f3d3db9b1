import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HomeInUse, lockHome } from "../../../config/home-lock.js";

/**
 * The first of the home's worker folders that no other worker has, and the id that goes with it. So a worker that is
 * started again is the same worker, with the same sessions.
 */
export function claimWorkspace(home: string): { folder: string; id: string; unlock(): void } {
  for (let number = 1; ; number++) {
    const folder = join(home, "workers", String(number));
    try {
      const unlock = lockHome(folder, home);
      const file = join(folder, "id");
      if (!existsSync(file)) writeFileSync(file, randomUUID());
      return { folder: realpathSync.native(folder), id: readFileSync(file, "utf8"), unlock };
    } catch (error) {
      if (!(error instanceof HomeInUse)) throw error;
    }
  }
}
