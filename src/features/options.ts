import type { z } from "zod";
import type { ChildRow, Lifecycle } from "../lifecycle/index.js";

interface OptionTraits {
  /** As commander writes one, such as "--max-cost <usd>". An option with no flag is the library's alone. */
  flag?: string;
  help?: string;
  /** For a switch that a setting can turn on: the help of its `--no-` flag. */
  negation?: string;
  /** For a choice that has a flag for each value instead: the help of each. */
  flags?: Record<string, string>;
  /**
   * Stores it among the child's options, under its own name. One that is `inherited` and not given is the parent's,
   * or else the setting of that name.
   */
  keep?: "own" | "inherited";
}

export const optionTraits = new WeakMap<z.ZodType, OptionTraits>();

/** An option of a new child. Its flag, its validation and its place in the request all follow from this. */
export function option<Schema extends z.ZodType>(schema: Schema, traits: OptionTraits = {}): z.ZodOptional<Schema> {
  const optional = schema.optional();
  optionTraits.set(optional, traits);
  return optional;
}

/** Each feature keeps its own keys in a child's options, and reads them through its own type. */
export function optionsOf<Options>(child: Pick<ChildRow, "spec">): Options {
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
