import { useState } from "preact/hooks";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { type Answer, persist } from "../daemon/calls.js";
import { useWork } from "../daemon/polls.js";
import { hasWork } from "./standing.js";

export type Size = Answer<"diff">["files"] | "unreadable";

/** By child and run. The work of a run that has ended seldom changes, and to measure it takes git. */
const sizes = new Map<string, Size>();

/** How much these children have changed. They are measured in turn, from the top. */
export function useSizes(standings: Standing[]): (standing: Standing) => Size | undefined {
  const [, setMeasured] = useState<string>();
  const wanted = standings.filter(hasWork);
  useWork(
    async (signal) => {
      for (const standing of wanted.filter((one) => !sizes.has(keyOf(one)))) {
        sizes.set(keyOf(standing), await measure(standing.child.id, signal));
        setMeasured(keyOf(standing));
      }
    },
    [wanted.map(keyOf).join()],
  );
  return (standing) => sizes.get(keyOf(standing));
}

async function measure(id: string, signal: AbortSignal): Promise<Size> {
  try {
    return (await persist("diff", () => ({ id, stat: true }), signal)).files;
  } catch {
    signal.throwIfAborted();
    return "unreadable";
  }
}

function keyOf({ child }: Standing): string {
  return `${child.id} ${child.run}`;
}
