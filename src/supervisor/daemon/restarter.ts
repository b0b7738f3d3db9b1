// Has work that is to land go on after the daemon is killed. Its environment is never stored, so a process holds that.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { isUnattended } from "../../features/children.js";
import { type Core, perSupervisor } from "../../features/feature.js";
import type { Environment, Run } from "../../lifecycle/index.js";
import { builtFile } from "../../package.js";
import { withoutRepository } from "../../system/git.js";

/** A run that makes every daemon crash must not start them for ever. */
const MOST_RESTARTS = 20;

interface Restarter {
  token: string;
  runs: Set<Run>;
  stop(): Promise<unknown>;
}

/** There is one restarter for each distinct environment. */
const stateOf = perSupervisor(() => ({ restarters: new Map<string, Restarter>(), covered: new WeakSet<Run>() }));

/** Gives the run a restarter until it ends, if its work is to land and it has an environment. */
export function coverRun(core: Core, run: Run): void {
  const { restarters, covered } = stateOf(core);
  const { count = 0 } = run.row.restarter ?? {};
  if (!run.env || covered.has(run) || run.row.outcome || count >= MOST_RESTARTS) return;
  if (!isUnattended(core.life.child(run.child.id))) return;
  covered.add(run);

  const env = withoutRepository(run.env);
  const key = JSON.stringify(env);
  const restarter = restarters.get(key) ?? startRestarter(core.home, env);
  restarters.set(key, restarter);
  restarter.runs.add(run);
  run.save({ restarter: { token: restarter.token, count: count + 1 } });
  run.scope.defer(() => {
    restarter.runs.delete(run);
    return restarter.runs.size === 0 && restarters.delete(key) && restarter.stop();
  });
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
    runs: new Set(),
    stop() {
      shell.kill("SIGKILL");
      return ended;
    },
  };
}
