import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BroodError } from "../../../failures/errors.js";
import { stopDaemon } from "../../../supervisor/daemon/control.js";
import { processExists } from "../../../system/table.js";
import { Link } from "../daemon-link.js";
import { EXIT_CODES } from "../exit-codes.js";
import { Interrupts } from "../interrupts.js";
import { print, stdout } from "../output.js";
import { wrap } from "../view/text.js";
import { agentPids, requireGit, type Stage, setStage } from "./stage.js";

const { bold, cyan, dim } = stdout.colors;
const INIT = `brood init --check 'sh check.sh' --no-sandbox \\
    -a coder --review critic --fallback spare`;

export async function demo(): Promise<void> {
  requireGit();
  const interrupted = new AbortController();
  new Interrupts().onFirst(() => interrupted.abort());
  process.on("SIGHUP", () => interrupted.abort());
  const folder = mkdtempSync(join(tmpdir(), "brood-demo-"));
  // Also when a second Ctrl-C cuts the rest short. A daemon whose home is gone ends its agents and exits.
  process.once("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  try {
    await play(setStage(folder), interrupted.signal);
    await print(`\nNow in a project of your own: ${cyan("brood init")}`);
  } catch (error) {
    if (!interrupted.signal.aborted) throw error;
    process.exitCode = EXIT_CODES.cancelled;
  }
}

async function play(stage: Stage, signal: AbortSignal): Promise<void> {
  const presenter = new Presenter(stage, signal);
  const link = new Link(stage);
  try {
    await link.ready();
    await presenter.heading(
      "The evening",
      "The agents are scripted, so this needs no account. The commands, the supervisor and the git repository are " +
        "real. Watch for a task that waits for another, a deleted test, a flake, and a usage limit.",
    );
    await presenter.command("cat plan.md");
    await presenter.command(INIT);
    // One task at a time, the story is always the same. It exits with 1, since two tasks do not land.
    await presenter.command("brood work plan.md --concurrency 1", EXIT_CODES.failed);

    await presenter.heading(
      "The morning",
      "The night has ended by printing what `brood status` does. The README's author met its limit, so another agent " +
        "took over. Say that you do not want the check of email addresses after all.",
    );
    await presenter.command("brood usage");
    await presenter.command("brood drop email");
    await presenter.command("git log --oneline brood-plan");
    await presenter.command("brood pr --dry-run");
    const pids = agentPids(stage.home);
    await print(`${pids.length} agent processes were started. Still running: ${pids.filter(processExists).length}.`);
  } finally {
    await link.close();
    await stopDaemon(stage.home);
  }
}

/** Tells the story, at a pace that a person can read. A command that it shows is run just as it is shown. */
class Presenter {
  constructor(
    private readonly stage: Stage,
    private readonly signal: AbortSignal,
  ) {}

  async heading(title: string, text: string): Promise<void> {
    await print(`${bold(title)}\n${dim(wrap(text, Math.min(stdout.columns, 80)).join("\n"))}\n\n`);
    await this.#pause(800);
  }

  async command(line: string, expectedCode = 0): Promise<void> {
    await print(`${dim("$")} ${cyan(line)}`);
    await this.#pause(400);
    const { cwd, env } = this.stage;
    // In a session of its own it reads no keys, so Ctrl-C comes to the demo alone.
    const shell = spawn("/bin/sh", ["-c", `exec ${line}`], { cwd, env, stdio: ["ignore", 1, 1], detached: true });
    const stop = (): boolean => shell.kill("SIGKILL");
    this.signal.addEventListener("abort", stop);
    const [code] = await once(shell, "exit").finally(() => this.signal.removeEventListener("abort", stop));
    this.signal.throwIfAborted();
    // Before the code is judged: if the reader has gone, that is why the command ended.
    await print("\n");
    if (code !== expectedCode)
      throw new BroodError("unavailable", "The command above failed, so the demo cannot go on.");
  }

  /** Time to read, for a person only. */
  #pause(milliseconds: number): Promise<void> {
    return sleep(process.stdout.isTTY ? milliseconds : 0, undefined, { signal: this.signal });
  }
}
