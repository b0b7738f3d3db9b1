import type { ChildProcessWithoutNullStreams as Root } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { abortable } from "../lifecycle/clock.js";
import { Members, type Proof, systemTable } from "./find-members.js";
import { type StartOptions, spawnMarked } from "./launch.js";
import type { Ledger } from "./ledger.js";
import { sweep } from "./sweep.js";
import { processExists } from "./table.js";
import type { Watchdog } from "./watchdog.js";

/** One for each supervisor that is open in this process. They die together, so any of them can end a command. */
export const guards = new Set<{ ledger: Ledger; watchdog: Watchdog }>();

/** `code` is null if it was ended. */
export type Output = { code: number | null; stdout: string; stderr: string };

/**
 * Runs a brief command, such as git, that does not outlive this process. An abort ends all that it started. Unlike a
 * tree, one that leaves nothing in its process group costs no search of the system's processes.
 */
export async function runGuarded(
  options: StartOptions & { encoding?: BufferEncoding },
  input: string | Buffer,
  signal: AbortSignal,
): Promise<Output> {
  const proof = { marker: randomUUID(), since: systemTable.read([process.pid])[0]?.started ?? 0 };
  const watching = [...guards];
  try {
    for (const { ledger, watchdog } of watching) {
      watchdog.watch();
      ledger.record(proof);
    }
    const root = spawnMarked(options, proof.marker);
    if (root.pid === undefined) throw (await once(root, "error"))[0];
    return await collect(root, input, signal, proof, options.encoding);
  } finally {
    for (const { ledger } of watching) ledger.forget(proof.marker);
  }
}

async function collect(
  root: Root,
  input: string | Buffer,
  signal: AbortSignal,
  proof: Proof,
  encoding: BufferEncoding = "utf8",
): Promise<Output> {
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    root[stream].setEncoding(encoding).on("data", (text: string) => {
      output[stream] += text;
    });
  }
  // If it exits without reading, its code says why.
  root.stdin.on("error", () => undefined).end(input);
  const closed = new Promise<number | null>((resolve) => root.once("close", resolve));
  const exited = new Promise((resolve) => root.once("exit", resolve));
  await Promise.allSettled([abortable(exited, signal)]);
  // Whether its group is left decides only whether to search.
  if (processExists(-(root.pid as number))) await sweep(new Members(proof));
  await Promise.allSettled([abortable(closed, signal)]);
  if (signal.aborted) {
    await sweep(new Members(proof));
    root.kill("SIGKILL");
    for (const pipe of [root.stdout, root.stderr]) pipe.destroy();
  }
  return { code: await closed, ...output };
}
