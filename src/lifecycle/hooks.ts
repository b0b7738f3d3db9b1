import type { Failure } from "../failures/failure.js";
import type { Entry, Spent } from "./driver.js";
import type { Run } from "./run.js";
import type { Turn } from "./settlement.js";

/** Work that is begun once the run has a slot and an environment, or work that is under way already. */
export type LastStep = (() => Promise<void>) | Promise<void>;

/**
 * Where a feature has a say in a run, in the order of a run's moments. A hook that returns no promise may not wait,
 * and shares a transaction with the change that it is told of. One whose contract names no throw must not throw.
 */
export interface RunHooks {
  /** The run is set going, or `takenUp` after a restart. It may be decided already. */
  runStarted?(run: Run, takenUp: boolean): void;
  /** The run is about to ask for a slot. If it may not yet, what it has to wait for, which an abort must reject. */
  beforeSlot?(run: Run): Promise<void> | undefined;
  /** The run has its slot, and a session is about to open. A throw fails the launch. */
  beforeSession?(run: Run): void | Promise<void>;
  /** A turn has its generation, and is not sent yet. */
  turnStarted?(run: Run, turn: Turn): void;
  /** An entry is about to be recorded. A failure ends the run instead. `opens` is for the first text of a message. */
  beforeEntry?(run: Run, entry: Entry, opens: boolean): Failure | undefined;
  /** The agent has used this much more. */
  usageReported?(run: Run, spent: Spent): void;
  /** The run is about to fail. The first to answer true has it go on, in a new session. A launch is not `prompted`. */
  beforeFailure?(run: Run, failure: Failure, prompted: boolean): boolean;
  /** The run would complete now. If it may not yet, what comes first, whose throw fails the run. */
  beforeCompletion?(run: Run): LastStep | undefined;
  /** The run's report is being published. */
  runEnded?(run: Run): void;
}
