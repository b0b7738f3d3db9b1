import { randomUUID } from "node:crypto";
import { type Output, runBriefCommand } from "./brief-command.js";
import { ownStart } from "./find-members.js";
import type { StartOptions } from "./launch.js";
import type { Ledger } from "./ledger.js";
import type { Spawner } from "./spawner.js";
import type { Watchdog } from "./watchdog.js";

export type { Output };

/** One for each supervisor that is open in this process. They die together, so any of them can end a command. */
export const guards = new Set<{ ledger: Ledger; watchdog: Watchdog; spawner: Spawner }>();

/** Runs a brief command, such as git, that does not outlive this process. An abort ends all that it started. */
export async function runGuarded(
  options: StartOptions & { encoding?: BufferEncoding },
  input: string | Buffer,
  signal: AbortSignal,
): Promise<Output> {
  const command = { ...options, input, proof: { marker: randomUUID(), since: ownStart() } };
  const watching = [...guards];
  try {
    for (const { ledger, watchdog } of watching) {
      watchdog.watch();
      ledger.record(command.proof);
    }
    // With several supervisors, the command could be of one that outlasts this spawner.
    const spawner = watching.length === 1 ? watching[0]?.spawner : undefined;
    return await (spawner?.run(command, signal) ?? runBriefCommand(command, signal));
  } finally {
    for (const { ledger } of watching) ledger.forget(command.proof.marker);
  }
}
