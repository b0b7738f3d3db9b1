import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

const folders: string[] = [];

/** A test's folders all go when its first one would, so a supervisor has stopped before any that it works in goes. */
export function scratch(prefix = "brood-test-"): string {
  if (folders.length === 0) onTestFinished(removeAll);
  const folder = realpathSync(mkdtempSync(join(tmpdir(), prefix)));
  folders.push(folder);
  return folder;
}

function removeAll(): void {
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}
