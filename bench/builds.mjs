// The two builds that are measured: this checkout's, and the last release's.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** 0.1.0 */
const RELEASE = "a688529";

const checkout = fileURLToPath(new URL("..", import.meta.url));
let released = process.env.BENCH_RELEASE;

export const current = buildIn(checkout, "supervisor/daemon/client.js", "surfaces/library/handle.js");

/** Built at the first call, unless BENCH_RELEASE names a folder in which that has been done. */
export function release() {
  released ??= buildFromHistory(RELEASE);
  return buildIn(released, "daemon/client.js", "library/handle.js");
}

function buildIn(folder, client, handle) {
  const file = (path) => resolve(folder, "dist", path);
  return { command: file("brood.cjs"), library: file("index.js"), client: file(client), handle: file(handle) };
}

/** With the dependencies of its own lock file. `npm ci` also builds it. */
function buildFromHistory(commit) {
  const folder = mkdtempSync(join(tmpdir(), "brood-release-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  const stdio = ["ignore", process.stderr, process.stderr];
  execFileSync("git", ["archive", "--output", join(folder, "source.tar"), commit], { cwd: checkout, stdio });
  execFileSync("tar", ["-xf", "source.tar"], { cwd: folder, stdio });
  execFileSync("npm", ["ci", "--loglevel", "error"], { cwd: folder, stdio });
  return folder;
}
