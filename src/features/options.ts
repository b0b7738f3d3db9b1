import type { Lifecycle } from "../lifecycle/lifecycle.js";
import type { ChildRow } from "../lifecycle/store.js";

/** Each pattern keeps its own keys in a child's options, and reads them through its own type. */
export function optionsOf<Options>(child: ChildRow): Options {
  return child.spec.options as Options;
}

export function changeOptions<Options>(life: Lifecycle, id: string, changes: Partial<Options>): void {
  const { spec } = life.child(id);
  life.store.updateChild(id, { spec: { ...spec, options: { ...spec.options, ...changes } } });
}

/** The ACP agent that carries it out. Null for a function. */
export function runnerOf(child: ChildRow): string | null {
  return optionsOf<{ runner: string | null }>(child).runner;
}
