import type { Failure } from "../failures/failure.js";
import { isoTime } from "../lifecycle/clock.js";
import { promptAgain } from "../lifecycle/delivery.js";
import type { Pattern } from "../lifecycle/lifecycle.js";
import { record } from "../lifecycle/transcript.js";
import { optionsOf } from "./options.js";

export interface ParkingOptions {
  onLimit?: "fail" | "wait";
}

const FIRST_BACK_OFF = 60_000;
const LONGEST_BACK_OFF = 30 * 60_000;
/** With no reset time known, this comes to six hours. */
const MOST_PARKINGS = 16;

const GO_ON =
  "The usage limit that stopped you has reset. Go on from where you were, without repeating finished steps.";

/** Sits out a provider's limit, and then continues the same conversation. */
export const parking: Pattern = {
  rescue(life, run, failure, prompted) {
    const { parkings = 0 } = run.row;
    const waits = optionsOf<ParkingOptions>(life.child(run.child.id)).onLimit === "wait";
    if (!waits || !isLimit(failure) || parkings >= MOST_PARKINGS) return false;

    const now = life.clock.now();
    const resetAt = resetOf(failure);
    const parkedUntil = resetAt > now ? resetAt : now + Math.min(FIRST_BACK_OFF * 2 ** parkings, LONGEST_BACK_OFF);
    run.save({ parkedUntil, parkings: parkings + 1 });
    record(life, run, {
      kind: "notice",
      text: `Parked until ${isoTime(parkedUntil)}. ${failure.message}`,
      data: { failure },
    });
    if (prompted) promptAgain(life, run, GO_ON);
    return true;
  },
};

export function isLimit({ kind }: Failure): boolean {
  return kind === "quota" || kind === "rate_limit";
}

/** Zero if it is not known. */
export function resetOf({ provider }: Failure): number {
  return provider?.resetAt ? Date.parse(provider.resetAt) : 0;
}
