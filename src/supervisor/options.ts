import type { Lifecycle } from "../lifecycle/lifecycle.js";
import type { ChildRow } from "../lifecycle/store.js";
import type { Policy } from "../permissions/policy.js";
import type { Rule } from "../permissions/rules.js";

/** What is kept with a child beyond what the lifecycle reads. */
export interface Options {
  /** The ACP agent that carries it out. Absent for a function of the program that owns the home. */
  runner?: string;
  instructions?: string;
  policy: Policy;
  /** On a root: what a person has allowed for good in its tree. */
  granted?: Rule[];
  patience: number;
  stallTimeout: number;
  /** Whether it gets the delegation tools. */
  delegate: boolean;
  /** A path, read at each launch: the file may hold secrets. */
  mcpConfig?: string;
}

export function optionsOf(child: ChildRow): Options {
  return child.spec.options as Options;
}

export function changeOptions(life: Lifecycle, id: string, changes: Partial<Options>): void {
  const child = life.child(id);
  life.store.updateChild(id, { spec: { ...child.spec, options: { ...optionsOf(child), ...changes } } });
}
