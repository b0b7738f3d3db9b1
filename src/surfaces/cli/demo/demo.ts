import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { processExists, stopDaemon } from "../../../supervisor/daemon/control.js";
import { Link } from "../daemon-link.js";
import { EXIT_CODES } from "../exit-codes.js";
import { Interrupts } from "../interrupts.js";
import { print, stdout } from "../output.js";
import { wrap } from "../view/text.js";
import { agentPids, writeAgents } from "./agents.js";
import { Presenter } from "./presenter.js";
import { runSteps } from "./steps.js";

const { bold, cyan, dim } = stdout.colors;
const preface =
  "The agents are scripted, so this needs no account. The daemon, the processes and all you see of them are real.";

export async function demo(): Promise<void> {
  await print(`${bold("broodkit demo")}\n${dim(wrap(preface, stdout.columns).join("\n"))}`);
  const interrupted = new AbortController();
  new Interrupts().onFirst(() => interrupted.abort());
  const home = mkdtempSync(join(tmpdir(), "brood-demo-"));
  try {
    await runInHome(home, interrupted.signal);
    await print(`\nNow with an agent of your own: ${cyan('brood run "Explain this project"')}`);
  } catch (error) {
    if (!interrupted.signal.aborted) throw error;
    process.exitCode = EXIT_CODES.cancelled;
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

async function runInHome(home: string, signal: AbortSignal): Promise<void> {
  writeAgents(home);
  // None of the person's settings, keys or inbox, even when the demo is run from inside an agent.
  const link = new Link({ home, cwd: home, env: { PATH: process.env.PATH, HOME: home, BROOD_HOME: home } });
  const presenter = new Presenter(link, signal);
  try {
    await link.ready();
    await runSteps(presenter, link, home);
    await presenter.heading("What is left behind?");
    const pids = agentPids(home);
    await presenter.say(
      `${pids.length} agent processes were started. Still running: ${pids.filter(processExists).length}.`,
    );
  } finally {
    await link.close();
    await stopDaemon(home);
  }
}
