// The two builds that are measured: this checkout's, and the last release's.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** 0.2.0 */
const RELEASE = "941b8e9";

const checkout = fileURLToPath(new URL("..", import.meta.url));
let released = process.env.BENCH_RELEASE;

export const current = buildIn(checkout);

/** Built at the first call, unless BENCH_RELEASE names a folder in which that has been done. */
export function release() {
  released ??= buildFromHistory(RELEASE);
  return buildIn(released);
}

function buildIn(folder) {
  const file = (path) => resolve(folder, "dist", path);
  return {
    command: file("brood.cjs"),
    library: file("index.js"),
    client: file("supervisor/daemon/client.js"),
    handle: file("surfaces/library/handle.js"),
  };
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
