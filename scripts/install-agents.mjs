// Installs the real agents that the tests run, unless those of the current lock file are there already.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync } from "node:fs";

const lock = "tests/agents/package-lock.json";
const installed = "tests/agents/node_modules/.installed-lock.json";

if (!existsSync(installed) || !readFileSync(installed).equals(readFileSync(lock))) {
  execFileSync("npm", ["ci", "--prefix", "tests/agents"], { stdio: "inherit" });
  copyFileSync(lock, installed);
}
