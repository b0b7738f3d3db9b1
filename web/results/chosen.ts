import { useLayoutEffect, useState } from "preact/hooks";
import type { TaskLine } from "./task-line.js";

/** It outlives the tables, so that a person can tick a row, read the next child, and come back. */
export const chosen = new Set<string>();

const tables = new Set<(state: object) => void>();

/** The ids of the rows that are ticked, and a way to tick or clear some. */
export function useChosen(): [ReadonlySet<string>, (lines: TaskLine[], isChosen: boolean) => void] {
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    tables.add(redraw);
    return () => void tables.delete(redraw);
  }, []);
  function tick(lines: TaskLine[], isChosen: boolean): void {
    for (const { child } of lines) chosen[isChosen ? "add" : "delete"](child);
    for (const each of tables) each({});
  }
  return [chosen, tick];
}
