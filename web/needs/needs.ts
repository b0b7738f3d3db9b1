import type { Request } from "../../src/features/events/index.js";
import { isLive } from "../../src/records.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import type { Board } from "../daemon/board.js";
import { hasWork, isSetback } from "../results/task-line.js";

/** What waits for a person, oldest first. */
export interface Needs {
  requests: Request[];
  /** Those that go on only once a caller lends them an environment. */
  stranded: Standing[];
  failed: Standing[];
  ready: Standing[];
}

const WEEK_MS = 7 * 86_400_000;

/** A failure is the business of the agent that started the child, and so is its work while that agent is live. */
export function needsOf({ standings, requests }: Board): Needs {
  const live = new Set(standings.flatMap(({ child }) => (isLive(child.state) ? child.id : [])));
  const lately = new Date(Date.now() - WEEK_MS).toISOString();
  const unseen = standings.filter(({ dismissed }) => !dismissed);
  const isLeftToPerson = ({ child }: Standing): boolean => !live.has(child.parent ?? "");
  const isRecentRoot = ({ child: { parent, endedAt = "" } }: Standing): boolean => !parent && endedAt > lately;
  return {
    requests,
    stranded: standings.filter(({ child }) => child.waiting?.on === "caller"),
    failed: unseen.filter((one) => isSetback(one) && (hasWork(one) ? isLeftToPerson(one) : isRecentRoot(one))),
    ready: unseen.filter(
      (one) => !isSetback(one) && one.child.state === "completed" && hasWork(one) && isLeftToPerson(one),
    ),
  };
}

export function countOf({ requests, stranded, failed, ready }: Needs): number {
  return requests.length + stranded.length + failed.length + ready.length;
}
