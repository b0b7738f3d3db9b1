// What the surfaces build on. The forms of a plan are in readers/, and read.ts tells them apart.
import { resolve } from "node:path";
import { BroodError } from "../failures/errors.js";
import { type OpenTasks, openTasksOf } from "./open-tasks.js";
import type { Reading } from "./plan.js";
import { EXPECTED, isFolder, planAt, readFolder, readText, tagOf, textAt } from "./read.js";

export { onlyThese, orderOf } from "./open-tasks.js";
export { type PlanRow, rowsOfPlan } from "./plan-rows.js";
export { isFolder } from "./read.js";
export { fillRows } from "./rows/fill.js";

export interface Plan extends OpenTasks, Pick<Reading, "form" | "background"> {
  /** As it was given, and where that is. */
  name: string;
  source: { path: string; isFolder: boolean; tag?: string };
}

/** Refuses what is no plan. */
export function readPlan(given: string): Plan {
  const name = planAt(given);
  const reading = isFolder(name) ? readFolder(name) : readText(name, textAt(name), tagOf(name));
  if (!reading)
    throw new BroodError("usage", `${name} is no plan that broodkit knows. ${EXPECTED} \`brood plan\` can draft one.`);
  return planOf(name, reading);
}

/** The plan in a text, if it is plainly one, and could not as well be rows of data. */
export function plainPlanIn(name: string, text: string): Plan | undefined {
  const reading = readText(name, text, tagOf(name));
  return reading && !reading.isAnyTable ? planOf(name, reading) : undefined;
}

function planOf(name: string, reading: Reading): Plan {
  const source = { path: resolve(name), isFolder: isFolder(name), tag: tagOf(name) };
  return { ...openTasksOf(reading), form: reading.form, background: reading.background, name, source };
}
