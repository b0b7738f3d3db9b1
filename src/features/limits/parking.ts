import { onLimit } from "../../config/values.js";
import type { Failure } from "../../failures/index.js";
import { isoTime, type Lifecycle, promptAgain, type Run, readChain, record } from "../../lifecycle/index.js";
import { emit } from "../events/index.js";
import { defineFeature, option, optionsOf, runnerOf } from "../feature.js";

declare module "../../lifecycle/store.js" {
  interface RunRow {
    /** Until then it holds no process and no slot. */
    parkedUntil?: number;
    /** The failure that it is parked for. */
    parkedFor?: Failure;
    /** A person has asked that it waits at a limit, whatever its options say. */
    waitsAtLimit?: true;
    /** How often it has been parked for a limit. */
    parkings?: number;
  }
}

const FIRST_BACK_OFF = 60_000;
const LONGEST_BACK_OFF = 30 * 60_000;
/** With no reset time known, this comes to six hours. */
const MOST_PARKINGS = 16;

/** Timers stand still while a machine sleeps, so a parked run looks at the clock this often. */
const LOOK_EVERY = 60_000;
const CONTINUE =
  "The usage limit that stopped you has reset. Go on from where you were, without repeating finished steps.";

/** Waits out a provider's limit, and then continues the same conversation. */
export const parking = defineFeature({
  options: {
    onLimit: option(onLimit, {
      flag: "--on-limit <what>",
      help: "at a usage limit, fail or wait for the reset",
      keep: "inherited",
    }),
  },
  hooks: ({ life }) => ({
    beforeFailure(run, failure, prompted) {
      const { parkings = 0 } = run.row;
      const waits =
        run.row.waitsAtLimit || optionsOf<{ onLimit?: string }>(life.child(run.child.id)).onLimit === "wait";
      if (!waits || !isLimit(failure) || parkings >= MOST_PARKINGS) return false;
      parkAtLimit(life, run, failure);
      if (prompted) promptToContinue(life, run, CONTINUE);
      return true;
    },
    beforeSlot(run) {
      const { parkedUntil } = run.row;
      if (parkedUntil === undefined) return undefined;
      life.slots.leave(run.slot);
      return run.during({ on: "provider", until: isoTime(parkedUntil) }, () => waitForReset(life, run));
    },
  }),
});

/** Until the limit resets, or where that time is not known, for twice as long as the last time. */
export function parkAtLimit(life: Lifecycle, run: Run, failure: Failure): void {
  const [{ parkings = 0 }, now, resetAt] = [run.row, life.clock.now(), resetOf(failure)];
  run.save({ parkings: parkings + 1 });
  park(life, run, resetAt > now ? resetAt : now + Math.min(FIRST_BACK_OFF * 2 ** parkings, LONGEST_BACK_OFF), failure);
}

/** The run opens no session before that time. */
export function park(life: Lifecycle, run: Run, parkedUntil: number, failure: Failure): void {
  run.save({ parkedUntil, parkedFor: failure });
  const text = `Parked until ${isoTime(parkedUntil)}. ${failure.message}`;
  record(life, run, { kind: "notice", text, data: { failure } });
  emit(life, run.child.id, { type: "waiting", waiting: { on: "provider", until: isoTime(parkedUntil) } });
}

/** Lets a parked run go on at once. */
export function unpark(life: Lifecycle, run: Run): void {
  if (run.row.parkedUntil === undefined) return;
  run.save({ parkedUntil: undefined, parkedFor: undefined });
  life.changes.announce(`state:${run.child.id}`);
}

export function isLimit({ kind }: Failure): boolean {
  return kind === "quota" || kind === "rate_limit";
}

/** Zero if it is not known. */
export function resetOf({ provider }: Failure): number {
  return provider?.resetAt ? Date.parse(provider.resetAt) : 0;
}

async function waitForReset(life: Lifecycle, run: Run): Promise<void> {
  const { clock, changes } = life;
  let disarm = (): void => undefined;
  const look = (): void => {
    const left = (run.row.parkedUntil ?? 0) - clock.now();
    if (left > 0) disarm = clock.after(Math.min(left, LOOK_EVERY), look);
    else unpark(life, run);
  };
  look();
  const isOver = (): true | undefined => run.row.parkedUntil === undefined || undefined;
  await changes.until(`state:${run.child.id}`, isOver, run.scope.signal).finally(() => disarm());
}

/** Tells a run to go on after a failure. An ACP agent has its session or a digest; a function is told the task here. */
export function promptToContinue(life: Lifecycle, run: Run, text: string): void {
  const { id } = run.child;
  const isFunction = runnerOf(life.child(id)) === null;
  const history = isFunction ? [...readChain(life.store, id)] : [];
  const task = history.find((each) => each.kind === "prompt" && each.child === id && each.run === run.row.number);
  promptAgain(life, run, task ? `${text}\n\nThe task was:\n\n${task.text}` : text);
}
