import type { Action } from "../../agents/tool-call.js";
import { type Lifecycle, printable } from "../../lifecycle/index.js";
import { changeOptions, optionsOf } from "../feature.js";
import { allows, ON_FILES, placeOf, type Rule } from "./rules.js";

/**
 * What `approve --always` grants to a tree. For files in the child's own directory, that kind of action on all of that
 * directory. For anything else, this very subject.
 */
export function grantFor(action: Action, cwd: string): Rule {
  const { kind, subject } = action;
  const inDirectory = { kind, pattern: "*", base: cwd };
  const isInside = ON_FILES.includes(kind) && allows([inDirectory], action, cwd);
  return isInside ? inDirectory : { kind, exact: subject, place: placeOf(action) };
}

export function describeGrant({ kind, exact, place, base }: Rule): string {
  if (exact !== undefined)
    return printable(`${kind}: exactly ${exact}${place && !exact.includes(place) ? `, at ${place}` : ""}`);
  return printable(`${kind}: any file ${base === undefined ? "anywhere" : `in ${base}`}`);
}

export function grantsOf(life: Lifecycle, root: string): Rule[] {
  return optionsOf<{ granted?: Rule[] }>(life.child(root)).granted ?? [];
}

export function grant(life: Lifecycle, root: string, rule: Rule): void {
  changeOptions(life, root, { granted: [...grantsOf(life, root), rule] });
}

/** Gives what was granted. */
export function revoke(life: Lifecycle, root: string): string[] {
  const granted = grantsOf(life, root).map(describeGrant);
  changeOptions(life, root, { granted: undefined });
  life.changes.announce("tree");
  return granted;
}
