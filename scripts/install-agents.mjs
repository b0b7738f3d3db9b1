// Installs the real agents that the tests run, unless those of the current lock file are there already.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync } from "node:fs";

const lock = "tests/real-agents/package-lock.json";
const installed = "tests/real-agents/node_modules/.installed-lock.json";

if (!existsSync(installed) || !readFileSync(installed).equals(readFileSync(lock))) {
  execFileSync("npm", ["ci", "--prefix", "tests/real-agents"], { stdio: "inherit" });
  copyFileSync(lock, installed);
}
