import type { ChildRow, Lifecycle } from "../../lifecycle/index.js";
import { optionsOf } from "../feature.js";

export interface RowOptions {
  /** Absent once its map has been started afresh. */
  row?: {
    /** What it is known again by. */
    key: string;
    /** From 1, in the file as it last was. */
    number: number;
  };
}

/** The children that are a map's rows, those that have since left its file included. */
export function membersOf(life: Lifecycle, map: string): ChildRow[] {
  return life.store.children({ group: map }).filter((child) => optionsOf<RowOptions>(child).row);
}
