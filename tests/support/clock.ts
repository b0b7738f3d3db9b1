/** A clock that moves only when it is told to. It starts at the real time, which agents stamp their lines with. */
export function manualClock(start = Date.now()) {
  let now = start;
  const timers = new Set<{ at: number; callback: () => void }>();
  return {
    now: () => now,
    after(ms: number, callback: () => void) {
      const timer = { at: now + ms, callback };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    /** How long each armed timer has left, soonest first. */
    get pending() {
      return [...timers].map(({ at }) => at - now).sort((a, b) => a - b);
    },
    advance(ms: number) {
      const end = now + ms;
      for (;;) {
        const [next] = [...timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at);
        if (!next) break;
        timers.delete(next);
        now = next.at;
        next.callback();
      }
      now = end;
    },
  };
}
