import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../src/failures/errors.js";
import { type Child, isLive } from "../../src/records.js";
import type { Activity, PageApi, Requests } from "../../src/supervisor/api.js";
import { type Answer, pause, persist } from "./calls.js";

/** Runs `work` until its inputs change. Gives its error, if it ends in one. */
export function useWork(work: (signal: AbortSignal) => Promise<void>, inputs: unknown[]): string | undefined {
  const [error, setError] = useState<string>();
  useEffect(() => {
    const ending = new AbortController();
    setError(undefined);
    work(ending.signal).catch((thrown) => ending.signal.aborted || setError(messageOf(thrown)));
    return () => ending.abort();
  }, inputs);
  return error;
}

/** What these children are doing. The daemon announces no step of a run, so it is renewed each second while one is live. */
export function useActivity(children: Child[]): Record<string, Activity> {
  const [activity, setActivity] = useState<Record<string, Activity>>({});
  const ids = children.map(({ id }) => id);
  useWork(
    async (signal) => {
      // The first pause lets a scroll come to rest.
      for (await pause(40, signal); ; await pause(1000, signal)) {
        setActivity(await persist("activity", () => ({ ids }), signal));
        if (!children.some(({ state }) => isLive(state))) return;
      }
    },
    [children.map(({ id, run, state }) => [id, run, state]).join()],
  );
  return activity;
}

const SHORTEST_GAP_MS = 150;

/**
 * The answer to a call. It is made again when `version` changes, and after `renewal` for what changes unannounced, such
 * as a worktree's files. Meanwhile the earlier answer stands, unless that is to another request.
 */
export function useAnswer<Method extends keyof PageApi>(
  method: Method,
  request: Requests[Method],
  version?: unknown,
  renewal?: number,
): { answer?: Answer<Method>; error?: string } {
  const asked = JSON.stringify(request);
  const [latest, setLatest] = useState<{ asked: string; answer?: Answer<Method>; error?: string }>();
  const untilOutdated = useOutdating(version, renewal);
  useWork(
    async (signal) => {
      for (;;) {
        const [began, outdated] = [performance.now(), untilOutdated(signal)];
        const found = await persist(method, () => request, signal).then(
          (answer) => ({ answer }),
          (thrown) => ({ error: messageOf(thrown) }),
        );
        signal.throwIfAborted();
        setLatest({ asked, ...found });
        // An answer that is much work for the daemon is asked for less often.
        await Promise.all([outdated, pause(SHORTEST_GAP_MS + 2 * (performance.now() - began), signal)]);
      }
    },
    [asked],
  );
  return latest?.asked === asked ? latest : {};
}

/** Gives the function that waits until `version` changes or the work is aborted, or for the `renewal` if there is one. */
export function useOutdating(version: unknown, renewal?: number): (signal: AbortSignal) => Promise<void> {
  const outdate = useRef<() => void>(undefined);
  useEffect(() => outdate.current?.(), [version]);
  return (signal) => {
    signal.throwIfAborted();
    return new Promise((resolve) => {
      const end = (): void => {
        clearTimeout(timer);
        signal.removeEventListener("abort", end);
        resolve();
      };
      const timer = renewal === undefined ? undefined : setTimeout(end, renewal);
      signal.addEventListener("abort", end);
      outdate.current = end;
    });
  };
}
