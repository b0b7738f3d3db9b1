// Has work that is to land go on after the daemon is killed. Its environment is never stored, so a process holds that.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { isUnattended } from "../../features/children.js";
import { type Core, perSupervisor } from "../../features/feature.js";
import type { Environment, Run } from "../../lifecycle/index.js";
import { builtFile } from "../../package.js";
import { withoutRepository } from "../../system/git.js";

/** A run that makes every daemon crash must not start them for ever. */
export const MOST_RESTARTS = 20;

interface Restarter {
  token: string;
  holders: number;
  stop(): Promise<unknown>;
}

/** There is one restarter for each distinct environment. */
const stateOf = perSupervisor(() => ({ restarters: new Map<string, Restarter>(), covered: new WeakSet<Run>() }));

/** Gives the run a restarter until it ends, if its work is to land and it has an environment. */
export function coverRun(core: Core, run: Run): void {
  const { covered } = stateOf(core);
  const { count = 0 } = run.row.restarter ?? {};
  if (!run.env || covered.has(run) || run.row.outcome || count >= MOST_RESTARTS) return;
  if (!isUnattended(core.life.child(run.child.id))) return;
  covered.add(run);
  const { token, release } = holdEnvironment(core, run.env);
  run.save({ restarter: { token, count: count + 1 } });
  run.scope.defer(release);
}

/** Has a restarter hold an environment until it is released. After a kill, that calls `restarted` with the token. */
export function holdEnvironment(core: Core, given: Environment): { token: string; release(): unknown } {
  const { restarters } = stateOf(core);
  const env = withoutRepository(given);
  const key = JSON.stringify(env);
  const restarter = restarters.get(key) ?? startRestarter(core.home, env);
  restarters.set(key, restarter);
  restarter.holders++;
  return {
    token: restarter.token,
    release: () => --restarter.holders === 0 && restarters.delete(key) && restarter.stop(),
  };
}

/** A shell that is told the environment, and then blocks on its pipe. If the daemon dies, it runs `restart.js`. */
function startRestarter(home: string, env: Environment): Restarter {
  const token = randomUUID();
  const restart = [process.execPath, builtFile("supervisor/daemon/restart.js"), home, token, `${Date.now()}`];
  const shell = spawn(
    "/bin/sh",
    ["-c", 'IFS= read -r held; read _; printf %s "$held" | "$@"', "brood-restarter", ...restart],
    {
      cwd: "/",
      env: {},
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    },
  );
  const ended = new Promise((resolve) => shell.on("error", resolve).on("exit", resolve));
  shell.stdin?.on("error", () => undefined).write(`${JSON.stringify(env)}\n`);
  return {
    token,
    holders: 0,
    stop() {
      shell.kill("SIGKILL");
      return ended;
    },
  };
}
