/** A pid is reused; a pid with its start time is not. The time's unit is the table's own. */
export type Identity = { pid: number; started: number };

export type ProcessRow = Identity & { parent: number; session: number; zombie: boolean };

/** The system's list of processes. It is read synchronously, so that a signal follows its proof at once. */
export type ProcessTable = {
  /** Start times can be compared only under the same boot identity. */
  boot(): string;
  /** Every process, or those of `pids` that exist. */
  read(pids?: number[]): ProcessRow[];
  /** Where it costs less than `read`: the pids of what started at or after `since`, or of all. There may be others. */
  list?(since?: number): number[];
  /** Those of `pids` whose environment holds exactly this `NAME=value`. Nothing else of it is looked at or kept. */
  carrying(variable: string, pids: number[]): number[];
  /** Empty if the process has gone. */
  commandOf(pid: number): string;
  /** Whether its input and output are both pipes or sockets. True where that cannot be seen. */
  isPiped(pid: number): boolean;
};

/** Of a negative number, whether that process group does. Signal 0 only asks, and proves nothing about whose it is. */
export function processExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
