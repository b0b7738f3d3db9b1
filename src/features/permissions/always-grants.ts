import { z } from "zod";
import { type Action, READING } from "../../agents/tool-call.js";
import { spelledOut } from "../../failures/printable.js";
import { ChildTable, type Stores } from "../../store/child-table.js";
import { allows, ON_FILES, placeOf, type Rule } from "./rules.js";

/**
 * What `approve --always` grants to a tree. For changes in the child's own directory, that kind of action on all of that
 * directory. For anything else, this very subject.
 */
export function grantFor(action: Action, cwd: string): Rule {
  const { kind, subject } = action;
  const inDirectory = { kind, pattern: "*", base: cwd };
  const isInside = ON_FILES.includes(kind) && !READING.includes(kind) && allows([inDirectory], action, cwd);
  return isInside ? inDirectory : { kind, exact: subject, place: placeOf(action) };
}

export function describeGrant({ kind, exact, place, base }: Rule): string {
  if (exact !== undefined)
    return spelledOut(`${kind}: exactly ${exact}${place && !exact.includes(place) ? `, at ${place}` : ""}`);
  return spelledOut(`${kind}: any file ${base === undefined ? "anywhere" : `in ${base}`}`);
}

const shape = z.object({ rules: z.array(z.object({ kind: z.string() })) });

/** By the root of each tree. */
export const GRANTS = new ChildTable<{ rules: Rule[] }>("grants", shape);

export function grantsOf(stores: Stores, root: string): Rule[] {
  return GRANTS.get(stores, root)?.rules ?? [];
}

export function grant(stores: Stores, root: string, rule: Rule): void {
  GRANTS.set(stores, root, { rules: [...grantsOf(stores, root), rule] });
}

/** Gives what was granted. */
export function revoke(stores: Stores, root: string): string[] {
  const granted = grantsOf(stores, root).map(describeGrant);
  GRANTS.delete(stores, root);
  stores.life.changes.announce("tree");
  return granted;
}
