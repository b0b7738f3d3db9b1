import type { Action } from "../../agents/tool-call.js";
import type { Lifecycle } from "../../lifecycle/index.js";
import { changeOptions, optionsOf } from "../feature.js";
import { ON_FILES, type Rule } from "./rules.js";

/** What `approve --always` grants to a tree: every action of that kind on files, and for the rest this very subject. */
export function grantFor({ kind, subject }: Action): Rule {
  return ON_FILES.includes(kind) ? { kind } : { kind, exact: subject };
}

export function grantsOf(life: Lifecycle, root: string): Rule[] {
  return optionsOf<{ granted?: Rule[] }>(life.child(root)).granted ?? [];
}

export function grant(life: Lifecycle, root: string, rule: Rule): void {
  changeOptions(life, root, { granted: [...grantsOf(life, root), rule] });
}
