// When a failure of a check counts. Every check runs through here, so that a repeat can have the machine to itself.

import { type Core, perSupervisor } from "../../features/feature.js";
import type { Deadline } from "../../lifecycle/index.js";
import type { Flake } from "../../records.js";
import { SharedLock } from "../../system/shared-lock.js";
import type { Finished } from "../../system/shell-script.js";

/** `ofSetup` is how `worktree.setup` failed, if the check did not get further. */
export type CheckFailure = Finished & { fault: string; ofSetup?: string };

/** A command on one fixed set of files. */
export interface Check {
  core: Core;
  signal: AbortSignal;
  /** The repository or directory, and the command. A check is known again by these. */
  project: string;
  command: string;
  /** Of the run that it is for. Waiting for other checks, and repeats, do not count against that. */
  deadline?: Deadline;
  /** Gives nothing if it passes. */
  run(): Promise<CheckFailure | undefined>;
}

/** With neither, the check passed at once. */
export type Judgement = { failure?: CheckFailure; flake?: Flake };

/**
 * A failure counts once the runs that failed lead those that passed by this many. For a check that fails one run in five
 * by chance, that blames good work in about one night of two hundred.
 */
const LEAD = { usual: 5, ofFlakyCheck: 8, afterTimeout: 2 };
const MOST_RUNS = 15;

const stateOf = perSupervisor(() => ({ lock: new SharedLock(), flaky: new Set<string>() }));

/** Runs a check beside any others. */
export function runOnce({ core, signal, deadline, run }: Check): Promise<CheckFailure | undefined> {
  const countOn = deadline?.hold();
  return stateOf(core).lock.shared(signal, () => {
    countOn?.();
    return run();
  });
}

/** Runs a check while no other does. */
export function runAlone({ core, signal, run }: Check): Promise<CheckFailure | undefined> {
  return stateOf(core).lock.alone(signal, run);
}

/** Runs a check, and settles a failure. `without` runs it on the same files less the change. */
export async function judgeWith(check: Check, without?: Check["run"]): Promise<Judgement> {
  const failure = await runOnce(check);
  if (!failure) return {};
  const countOn = check.deadline?.hold();
  return settleFailure(check, failure, without).finally(countOn);
}

/**
 * Repeats a check that has failed, while no other runs. It was a flake as soon as it has passed more often than it has
 * failed. If the runs stay close to even, the change is at fault unless the check also fails `without` it.
 */
export function settleFailure(check: Check, first: CheckFailure, without?: Check["run"]): Promise<Judgement> {
  return stateOf(check.core).lock.alone(check.signal, async () => {
    const wasFlaky = isKnownFlaky(check);
    let [failure, failures, passes] = [first, 1, 0];
    const lead = (): number =>
      failure.isTimedOut ? LEAD.afterTimeout : wasFlaky || passes ? LEAD.ofFlakyCheck : LEAD.usual;
    while (passes <= failures && failures - passes < lead() && failures + passes < MOST_RUNS) {
      const next = await check.run();
      if (next) [failure, failures] = [next, failures + 1];
      else passes++;
    }
    const isClose = passes <= failures && 2 * passes >= failures;
    if (passes > failures || (isClose && (wasFlaky || !without || (await everFails(without)))))
      return { flake: noteFlake(check, failure) };
    const tally = passes > 0 ? ` in ${failures} of ${failures + passes} runs` : "";
    return { failure: { ...failure, fault: failure.fault + tally } };
  });
}

export function isKnownFlaky({ core, project, command }: Check): boolean {
  return stateOf(core).flaky.has(`${project}\0${command}`);
}

/** Remembers that this check has failed and passed on the same files. */
export function noteFlake({ core, project, command }: Check, { output }: CheckFailure): Flake {
  stateOf(core).flaky.add(`${project}\0${command}`);
  return { summary: `\`${command}\` is flaky: it failed, and then passed on the same files.`, output };
}

export function failureIn({ fault, ...rest }: Finished): CheckFailure | undefined {
  return fault ? { ...rest, fault } : undefined;
}

async function everFails(run: Check["run"]): Promise<boolean> {
  for (let count = 0; count < MOST_RUNS / 2; count++) if (await run()) return true;
  return false;
}
