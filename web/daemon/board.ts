import { useRef, useState } from "preact/hooks";
import type { Child } from "../../src/records.js";
import type { Overview, Standing } from "../../src/supervisor/overview/index.js";
import { pause, persist } from "./calls.js";
import { useWork } from "./polls.js";
import { token } from "./token.js";

/** All that the page knows. The oldest child is first, so a parent comes before its children. */
export interface Board extends Omit<Overview, "gone"> {
  children: Child[];
  /** The history has arrived, so a child that is not here does not exist. */
  isWhole: boolean;
}

/** What one daemon has told. Each counts its revisions from zero, and has tokens of its own. */
interface Copy {
  token: string;
  standings: Map<string, Standing>;
  latest: Overview;
  isWhole: boolean;
}

/**
 * Follows the daemon: first what is live or needs a person, then the history, and all along what changes. It does not
 * begin while `isPutOff`.
 */
export function useBoard(shownChild: string | undefined, isPutOff: boolean): { board?: Board; error?: string } {
  const [board, setBoard] = useState<Board>();
  const held = useRef<Copy>(undefined);

  async function follow(signal: AbortSignal): Promise<void> {
    if (isPutOff && !held.current) return;
    const current = (): Copy | undefined => (held.current?.token === token() ? held.current : undefined);
    for (;;) {
      const latest = await persist("overview", () => ({ after: current()?.latest.revision, also: shownChild }), signal);
      const copy: Copy = current() ?? { token: token(), standings: new Map(), latest, isWhole: false };
      for (const standing of latest.standings) copy.standings.set(standing.child.id, standing);
      for (const id of latest.gone) copy.standings.delete(id);
      held.current = Object.assign(copy, { latest });
      setBoard(boardOf(copy));
      // A long answer is work for the daemon, so it is asked for less often.
      await pause(50 + latest.standings.length / 2, signal);
    }
  }

  async function fillIn(signal: AbortSignal): Promise<void> {
    const copy = held.current;
    for (let before: number | undefined; copy && !copy.isWhole; ) {
      const page = await persist("history", () => ({ before }), signal);
      // What is here already is being followed, so it is no older.
      for (const one of page.standings) if (!copy.standings.has(one.child.id)) copy.standings.set(one.child.id, one);
      before = page.before;
      copy.isWhole = before === undefined;
      if (copy === held.current) setBoard(boardOf(copy));
    }
  }

  const errors = [useWork(follow, [shownChild, isPutOff]), useWork(fillIn, [held.current])];
  return { board, error: errors.find(Boolean) };
}

function boardOf({ standings: byId, latest: { requests, queue, revision }, isWhole }: Copy): Board {
  const standings = [...byId.values()].sort((one, other) => one.position - other.position);
  const children = standings.map(({ child }) => child);
  return { standings, children, requests, queue, revision, isWhole };
}
