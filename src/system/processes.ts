import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { BroodError, messageOf } from "../failures/errors.js";
import { guards } from "./guard.js";
import { launch, type StartOptions } from "./launch.js";
import { Ledger } from "./ledger.js";
import { Spawner } from "./spawner.js";
import type { ProcessTree } from "./tree.js";
import { Watchdog } from "./watchdog.js";

export type { Exit, ProcessTree } from "./tree.js";

const LEDGER_PREFIX = "supervisor-";

export type Processes = {
  /** Throws only after `close`. A program that cannot be spawned gives a tree whose exit has an `error`. */
  start(options: StartOptions): ProcessTree;
  /** Ends every live tree, then the watchdog. Idempotent. Rejects naming any survivor. */
  close(): Promise<void>;
};

/**
 * Gives a supervisor process trees that do not outlive it. The caller must hold the home's lock: every ledger already
 * in `folder` is taken for a dead supervisor's, and its trees are ended first.
 */
export async function openProcesses(folder: string): Promise<Processes> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const earlier = readdirSync(folder).filter((name) => name.startsWith(LEDGER_PREFIX));
  await Promise.all(earlier.map((name) => new Ledger(resolve(folder, name)).reap()));

  const ledger = new Ledger(resolve(folder, LEDGER_PREFIX + randomUUID()));
  const watchdog = new Watchdog(ledger.folder);
  const guard = { ledger, watchdog, spawner: new Spawner(ledger) };
  guards.add(guard);
  const trees = new Set<ProcessTree>();
  let closing: Promise<void> | undefined;

  function start(options: StartOptions): ProcessTree {
    if (closing) throw new BroodError("unavailable", "The supervisor is closed, so it starts no more processes.");
    watchdog.watch();
    const tree = launch(options, ledger);
    const drop = (): boolean => trees.delete(tree);
    trees.add(tree);
    tree.exited.then(tree.end).then(drop, drop);
    return tree;
  }

  async function closeOnce(): Promise<void> {
    const endings = await Promise.allSettled([...trees].map((tree) => tree.end()));
    guards.delete(guard);
    await guard.spawner.stop();
    await watchdog.stop();
    rmSync(ledger.folder, { recursive: true, force: true });
    const failures = endings.flatMap((ending) => (ending.status === "rejected" ? [messageOf(ending.reason)] : []));
    if (failures.length > 0) throw new Error(failures.join(" "));
  }

  return { start, close: (): Promise<void> => (closing ??= closeOnce()) };
}
