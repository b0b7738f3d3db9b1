import { useState } from "preact/hooks";
import type { TaskLine } from "./task-line.js";

/** It outlives the tables, so that a person can tick a row, read the next child, and come back. */
export const chosen = new Set<string>();

/** The ids of the rows that are ticked, and a way to tick or clear some. */
export function useChosen(): [ReadonlySet<string>, (lines: TaskLine[], isChosen: boolean) => void] {
  const [, redraw] = useState({});
  function tick(lines: TaskLine[], isChosen: boolean): void {
    for (const { child } of lines) chosen[isChosen ? "add" : "delete"](child);
    redraw({});
  }
  return [chosen, tick];
}
