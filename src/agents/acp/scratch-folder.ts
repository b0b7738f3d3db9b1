import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Scope } from "../../lifecycle/index.js";

/** A new folder for the files that a dialect hands to its agent. It is removed with the scope. */
export function scratchFolder(scope: Scope, prefix: string): string {
  const folder = mkdtempSync(join(tmpdir(), prefix));
  scope.defer(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
