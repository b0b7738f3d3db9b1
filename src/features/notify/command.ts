import { existsSync } from "node:fs";
import { abortable, type Clock, type Environment, sanitize, within } from "../../lifecycle/index.js";
import { withoutAgentVariables } from "../../system/environment.js";
import { describeExit } from "../../system/tree.js";
import type { Event } from "../events/index.js";
import type { Core } from "../feature.js";

const TIME_LIMIT = 30_000;
const KEPT_STDERR = 1000;

export interface Notification {
  event: Event;
  message: string;
  /** Whose settings hold for it, and where the command runs. */
  directory: string;
}

/** Runs the command and leaves none of its processes. Gives how it went wrong, if it did. An abort rejects. */
export async function runNotify(
  { home, life, processes }: Core,
  script: string,
  { event, message, directory }: Notification,
  env: Environment,
  signal: AbortSignal,
): Promise<string | undefined> {
  signal.throwIfAborted();
  const cwd = existsSync(directory) ? directory : home;
  const variables = { ...withoutAgentVariables(env), PWD: cwd, BROOD_HOME: home, BROOD_MESSAGE: message };
  const tree = processes.start({ command: ["/bin/sh", "-c", script], cwd, env: variables });
  let stderr = "";
  tree.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-KEPT_STDERR);
  });
  tree.stdout.resume();
  tree.stdin.end(`${JSON.stringify(event)}\n`);

  const inTime = await within(life.clock, TIME_LIMIT, abortable(tree.exited, signal)).finally(() => tree.end());
  const exit = await tree.exited;
  if (inTime && exit.code === 0) return undefined;
  const fault = inTime ? (exit.error?.message ?? describeExit(exit)) : `was ended after ${TIME_LIMIT / 1000} s`;
  return [fault, sanitize(stderr)].filter(Boolean).join(": ");
}

const HEAD_START = 1000;
const MOST_AT_ONCE = 8;

/** Does tasks in order, one at a time, except that a slow one has only a head start on the next. */
export class Lane {
  readonly #running = new Set<Promise<void>>();
  #clear: Promise<unknown> = Promise.resolve();

  constructor(private readonly clock: Clock) {}

  /** Resolves when the task is done. It must not reject. */
  async run(task: () => Promise<void>): Promise<void> {
    const started = this.#clear.then(async () => {
      while (this.#running.size >= MOST_AT_ONCE) await Promise.race(this.#running);
      const done: Promise<void> = task().finally(() => this.#running.delete(done));
      this.#running.add(done);
      return { done };
    });
    this.#clear = started.then(({ done }) => within(this.clock, HEAD_START, done));
    await (await started).done;
  }
}
