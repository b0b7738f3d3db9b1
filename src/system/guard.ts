import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { randomUUID } from "node:crypto";
import { Members, systemTable } from "./find-members.js";
import { type StartOptions, spawnMarked } from "./launch.js";
import type { Ledger } from "./ledger.js";
import { sweep } from "./sweep.js";
import type { Watchdog } from "./watchdog.js";

/** One for each supervisor that is open in this process. They die together, so any of them can end a command. */
export const guards = new Set<{ ledger: Ledger; watchdog: Watchdog }>();

/** `code` is null if it was ended. */
export type Output = { code: number | null; stdout: string; stderr: string };

/**
 * Runs a brief command, such as git, that does not outlive this process. An abort ends all that it started. Unlike a
 * tree, one that leaves nothing in its process group costs no search of the system's processes.
 */
export async function runGuarded(options: StartOptions, input: string | Buffer, signal: AbortSignal): Promise<Output> {
  const proof = { marker: randomUUID(), since: systemTable.read([process.pid])[0]?.started ?? 0 };
  const watching = [...guards];
  try {
    for (const { ledger, watchdog } of watching) {
      watchdog.watch();
      ledger.record(proof);
    }
    const root = spawnMarked(options, proof.marker);
    if (root.pid === undefined) throw await new Promise((resolve) => root.once("error", resolve));
    return await collect(root, input, signal, () => sweep(new Members(proof)));
  } finally {
    for (const { ledger } of watching) ledger.forget(proof.marker);
  }
}

async function collect(
  root: ChildProcessWithoutNullStreams,
  input: string | Buffer,
  signal: AbortSignal,
  end: () => Promise<unknown>,
): Promise<Output> {
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    root[stream].setEncoding("utf8").on("data", (text: string) => {
      output[stream] += text;
    });
  }
  // If it exits without reading, its code says why.
  root.stdin.on("error", () => undefined).end(input);
  const closed = new Promise<number | null>((resolve) => root.once("close", resolve));
  let onAbort = (): void => undefined;
  const aborted = new Promise<void>((resolve) => {
    onAbort = resolve;
  });
  signal.addEventListener("abort", onAbort);
  try {
    await Promise.race([new Promise((resolve) => root.once("exit", resolve)), aborted]);
    if (hasGroup(root.pid as number)) await end();
    await Promise.race([closed, aborted]);
    if (!signal.aborted) return { code: await closed, ...output };
    await end();
    root.kill("SIGKILL");
    for (const pipe of [root.stdout, root.stderr]) pipe.destroy();
    return { code: await closed, ...output };
  } finally {
    signal.removeEventListener("abort", onAbort);
  }
}

/** Signal 0 only asks. The answer decides whether to search, and proves nothing about any process. */
function hasGroup(leader: number): boolean {
  try {
    return process.kill(-leader, 0);
  } catch {
    return false;
  }
}
