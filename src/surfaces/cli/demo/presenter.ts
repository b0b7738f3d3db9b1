import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { BroodError } from "../../../failures/errors.js";
import { print, stdout } from "../output.js";
import { wrap } from "../view/text.js";
import type { Stage } from "./stage.js";

const { bold, cyan, dim } = stdout.colors;

/** Tells the story, at a pace that a person can read. A command that it shows is run just as it is shown. */
export class Presenter {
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
