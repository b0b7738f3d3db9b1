import { useState } from "preact/hooks";
import type { Standing } from "../../src/supervisor/overview/index.js";

/** It outlives the tables, so that a person can tick a row, read the next child, and come back. */
const chosen = new Set<string>();

/** The ids of the rows that are ticked, and a way to tick or clear some. */
export function useChosen(): [ReadonlySet<string>, (standings: Standing[], isChosen: boolean) => void] {
  const [, redraw] = useState({});
  function tick(standings: Standing[], isChosen: boolean): void {
    for (const { child } of standings) chosen[isChosen ? "add" : "delete"](child.id);
    redraw({});
  }
  return [chosen, tick];
}
