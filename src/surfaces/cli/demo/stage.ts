import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { BroodError } from "../../../failures/errors.js";
import { oneLine } from "../../../failures/printable.js";
import type { Environment } from "../../../lifecycle/driver.js";
import { builtFile } from "../../../package.js";
import { scriptedAgent } from "../../../testing/index.js";
import { CODER, CRITIC, FILES, SPARE } from "./story.js";

const GIT_CONFIG = `[user] name = demo
[user] email = demo@localhost
[core] pager = cat
[log] decorate = no
`;

/** Where the demo's commands run. */
export interface Stage {
  home: string;
  cwd: string;
  env: Environment;
}

export function requireGit(): void {
  const { stdout, error } = spawnSync("git", ["--version"], { encoding: "utf8" });
  const [, major = 0, minor = 0] = /(\d+)\.(\d+)/.exec(stdout ?? "")?.map(Number) ?? [];
  if (major > 2 || (major === 2 && minor >= 38)) return;
  const found = error || major === 0 ? "no git that runs is on the PATH" : `this is ${oneLine(stdout)}`;
  throw new BroodError("unavailable", `The demo needs git 2.38 or later, and ${found}. Install it, then try again.`);
}

/** Fills an empty folder with a home, a repository and its remote, and the `brood` and `node` that are running. */
export function setStage(folder: string): Stage {
  const [home, cwd, bin] = [join(folder, "home"), join(folder, "shop"), join(folder, "bin")];
  for (const each of [home, cwd, bin]) mkdirSync(each, { mode: 0o700 });
  symlinkSync(builtFile("brood.cjs"), join(bin, "brood"));
  symlinkSync(process.execPath, join(bin, "node"));
  writeAgents(home);

  // None of the person's settings, keys or inbox, even when the demo is run from inside an agent.
  const { PATH, TERM, NO_COLOR } = process.env;
  const own = { HOME: folder, TMPDIR: folder, BROOD_HOME: home, GIT_CONFIG_NOSYSTEM: "1" };
  const env = { PATH: [bin, PATH].join(delimiter), TERM, NO_COLOR, ...own };
  writeFileSync(join(folder, ".gitconfig"), `${GIT_CONFIG}[color] ui = ${NO_COLOR ? "never" : "auto"}\n`);

  for (const [name, content] of Object.entries(FILES)) writeFileSync(join(cwd, name), content);
  const commit = "git init -q -b main && git add . && git commit -m 'Open the shop'";
  const publish = "git clone -q --bare . ../origin.git && git remote add origin ../origin.git";
  const { status, stderr } = spawnSync(`${commit} && ${publish}`, { shell: true, cwd, env, encoding: "utf8" });
  if (status !== 0) throw new BroodError("unavailable", `Cannot make the demo's repository: ${stderr}`);
  return { home, cwd, env };
}

/** Writes the demo's scripted agents into the home's settings. */
function writeAgents(home: string): void {
  const log = logFile(home);
  const agents = {
    coder: scriptedAgent({ dialect: "opencode", turns: CODER, log }),
    spare: scriptedAgent({ turns: SPARE, log }),
    critic: scriptedAgent({ turns: CRITIC, log }),
  };
  writeFileSync(join(home, "config.json"), JSON.stringify({ agents }));
}

/** Each agent process logs its own id as it starts. */
export function agentPids(home: string): number[] {
  const log = existsSync(logFile(home)) ? readFileSync(logFile(home), "utf8") : "";
  return [...log.matchAll(/^\{"pid":(\d+)/gm)].map(([, pid]) => Number(pid));
}

function logFile(home: string): string {
  return join(home, "agents.log");
}
