import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { codeOf } from "../failures/errors.js";
import { systemClock, within } from "../lifecycle/clock.js";
import type { Branch, Members } from "./find-members.js";
import { sweep } from "./sweep.js";

export type { Branch };

// With the sweep's own limits, these keep `end` under 2.5 s.
const HANG_UP_MS = 800;
const DRAIN_MS = 200;

/** `error` is set if the root could not be spawned. */
export type Exit = { code: number | null; signal: string | null; error?: Error };

export type ProcessTree = {
  /** What is written after the root has stopped reading is dropped, without an error. */
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Resolves once the root has exited, its leftovers are swept and its output is delivered. Never rejects. */
  exited: Promise<Exit>;
  /** Closes stdin, then escalates until the whole tree is gone. Idempotent. Rejects naming any survivor. */
  end(): Promise<void>;
  /** Gives a function that tells what has started in the tree since this call, and still runs. */
  watchBranches(sandboxed: boolean): () => Branch[];
};

/** Takes charge of a root that has just been spawned. `forget` is called once, when its tree has ended. */
export function superviseTree(root: ChildProcessWithoutNullStreams, members: Members, forget: () => void): ProcessTree {
  const { stdin, stdout, stderr } = root;
  const pipes = [stdin, stdout, stderr];
  // A broken pipe says only that the other end has gone, which `exited` tells better.
  for (const pipe of pipes) pipe.on("error", () => pipe.destroy());
  const pipesClosed = Promise.all(pipes.map((pipe) => new Promise((resolve) => pipe.once("close", resolve))));
  const rootExit = new Promise<Exit>((resolve) => root.once("exit", (code, signal) => resolve({ code, signal })));
  const rootGone = rootExit.then(() => members.noteRootSession());
  let ending: Promise<void> | undefined;

  function end(): Promise<void> {
    ending ??= endMembers().catch(endWithoutPipes).finally(release);
    return ending;
  }

  /** Looking for members takes a descriptor. If none is left, the pipes give up theirs. */
  function endWithoutPipes(error: unknown): Promise<void> {
    if (codeOf(error) !== "EMFILE" && codeOf(error) !== "ENFILE") throw error;
    for (const pipe of pipes) pipe.destroy();
    return sweepMembers();
  }

  async function endMembers(): Promise<void> {
    if (root.exitCode === null && root.signalCode === null) {
      // Ancestry is lost when the root exits, so the members are noted before it is asked to.
      members.find();
      stdin.end();
    }
    await within(systemClock, HANG_UP_MS, rootGone);
    await sweepMembers();
  }

  async function sweepMembers(): Promise<void> {
    const survivors = await sweep(members);
    if (survivors.length === 0) return;
    throw new Error(`Processes started by ${root.spawnfile} could not be ended: ${survivors.join(", ")}.`);
  }

  async function release(): Promise<void> {
    stdout.resume();
    stderr.resume();
    // The pipes stay open for as long as a process that escaped holds them.
    await within(systemClock, DRAIN_MS, Promise.all([rootExit, pipesClosed]));
    for (const pipe of pipes) pipe.destroy();
    await pipesClosed;
    forget();
  }

  // A failure to end the tree is for the caller of `end` to hear.
  const exit = (): Promise<Exit> => rootExit;
  const watchBranches = (sandboxed: boolean): (() => Branch[]) => members.watchBranches(sandboxed);
  return { stdin, stdout, stderr, end, watchBranches, exited: rootGone.then(end, end).then(exit, exit) };
}

/** As in "The agent exited with code 1". */
export function describeExit({ code, signal }: Exit): string {
  return signal ? `was ended by ${signal}` : `exited with code ${code}`;
}
