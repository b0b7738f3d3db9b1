// Runs vitest, with these arguments, on a copy of the checkout that asks `ps` about processes, as it does on macOS.
// A copy is built because no variable would reach every process: the watchdog, for one, has no environment.
import { execFileSync, spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const CHOOSE_BY_SYSTEM = [
  "src/system/find-members.ts",
  "src/surfaces/cli/live/foreground.ts",
  "src/surfaces/mcp/outside/host-process.ts",
];

const copy = realpathSync(mkdtempSync(join(tmpdir(), "brood-ps-")));
try {
  const files = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of String(files).split("\0").filter(existsSync)) cpSync(file, join(copy, file));
  symlinkSync(resolve("node_modules"), join(copy, "node_modules"));
  for (const file of CHOOSE_BY_SYSTEM) writeFileSync(join(copy, file), asOnMacOS(file));
  process.exitCode =
    node("scripts/build.mjs") || node("node_modules/vitest/vitest.mjs", "run", ...process.argv.slice(2));
} finally {
  rmSync(copy, { recursive: true, force: true });
}

function asOnMacOS(file) {
  const source = readFileSync(file, "utf8");
  if (!source.includes("process.platform")) throw new Error(`${file} no longer chooses by process.platform.`);
  return source.replaceAll("process.platform", '("darwin" as string)');
}

function node(...args) {
  return spawnSync(process.execPath, args, { cwd: copy, stdio: "inherit" }).status ?? 1;
}
