import { fail, type RunContext, type Turn } from "../../lifecycle/index.js";

const NOTICE_AFTER = 300_000;
const LATE_MEANS_SLEEP = 5000;

/**
 * Fails a turn whose agent is silent for `limit` with nothing open that would explain it, and gives notice once before.
 * Gives the function to call at each sign of life, and whenever something that was open closes.
 */
export function watchForStall(context: RunContext, turn: Turn, limit: number, isBusy: () => boolean): () => void {
  const { clock } = context;
  let heardAt = clock.now();
  let noticedFor: number | undefined;

  // One timer that looks at the time, since a timer for each chunk of text would cost more than the chunk.
  const lookIn = (ms: number): (() => void) => {
    const due = clock.now() + ms;
    return clock.after(ms, () => look(clock.now() - due));
  };
  // A timer is late by as long as the machine slept, and the agent slept with it.
  const look = (late: number): void => {
    heardAt = isBusy() ? clock.now() : Math.min(heardAt + (late > LATE_MEANS_SLEEP ? late : 0), clock.now());
    const silence = clock.now() - heardAt;
    if (silence >= limit) {
      const error = fail("stalled", `The agent was silent for ${limit / 1000} s, with no tool call open.`);
      turn.settle({ state: "failed", error });
      return;
    }
    if (silence >= NOTICE_AFTER && noticedFor !== heardAt) {
      noticedFor = heardAt;
      const text = `Silent for 5 minutes. It fails as stalled after ${Math.round(limit / 60_000)}.`;
      context.record({ kind: "notice", text, data: { stalled: true } });
    }
    disarm = lookIn(Math.min(limit - silence, NOTICE_AFTER - (silence % NOTICE_AFTER)));
  };
  let disarm = lookIn(Math.min(limit, NOTICE_AFTER));
  turn.onSettled(() => disarm());

  return () => {
    heardAt = clock.now();
  };
}
