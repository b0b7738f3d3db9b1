import { useEffect, useState } from "preact/hooks";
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

/** The answer to a call, which is made again when `version` changes. Until then the earlier answer stands. */
export function useAnswer<Method extends keyof PageApi>(
  method: Method,
  request: Requests[Method],
  version?: unknown,
): { answer?: Answer<Method>; error?: string } {
  const [answer, setAnswer] = useState<Answer<Method>>();
  const ask = async (signal: AbortSignal): Promise<void> => setAnswer(await persist(method, () => request, signal));
  return { answer, error: useWork(ask, [JSON.stringify(request), version]) };
}
