import { abortable, type Clock, type Environment, printable, type Scope } from "../lifecycle/index.js";
import type { Confine } from "./launch.js";
import type { Processes } from "./processes.js";
import { describeExit } from "./tree.js";

const KEPT_OUTPUT = 8000;

export interface Command {
  /** For `sh -c`. */
  script: string;
  /** Its `$1` and on, which the shell takes as data. */
  args?: string[];
  cwd: string;
  env?: Environment;
}

export interface Finished {
  /** How it went wrong, as in "exited with code 1". Absent if it passed. */
  fault?: string;
  /** It was ended for taking too long. */
  isTimedOut?: boolean;
  /** The end of its stdout and stderr. */
  output: string;
}

interface ScriptContext {
  processes: Processes;
  scope: Scope;
  clock: Clock;
  /** How long it may write nothing. */
  silence: number;
  /** How long it may take in all. */
  longest?: number;
  confine?: Confine;
}

export async function runScript(context: ScriptContext, command: Command): Promise<Finished> {
  const { processes, scope: outer, clock, silence, longest, confine } = context;
  const { script, args = [], cwd, env } = command;
  outer.signal.throwIfAborted();
  const scope = outer.nest();
  const start = { command: ["/bin/sh", "-c", script, "sh", ...args], cwd, env: { ...env, PWD: cwd } };
  const tree = processes.start(confine?.(start, scope) ?? start);
  scope.defer(() => tree.end());
  tree.stdin.end();

  let output = "";
  let stopped: string | undefined;
  const stopAfter = (ms: number, why: string): (() => void) =>
    clock.after(ms, () => {
      stopped = `${why} ${ms / 1000} s`;
      void scope.release();
    });
  if (longest) scope.defer(stopAfter(longest, "did not end within"));
  let disarm = (): void => undefined;
  const onOutput = (text: string): void => {
    output = (output + text).slice(-KEPT_OUTPUT);
    disarm();
    disarm = stopAfter(silence, "was silent for");
  };
  onOutput("");
  for (const stream of [tree.stdout, tree.stderr]) stream.setEncoding("utf8").on("data", onOutput);
  try {
    const exit = await abortable(tree.exited, outer.signal);
    const fault = stopped ?? exit.error?.message ?? describeExit(exit);
    const isTimedOut = stopped !== undefined;
    return { fault: exit.code === 0 && !isTimedOut ? undefined : fault, isTimedOut, output: printable(output).trim() };
  } finally {
    await scope.release();
    disarm();
  }
}
