import { BroodError } from "../failures/errors.js";
import { isoTime } from "../lifecycle/clock.js";
import type { Actor, Lifecycle } from "../lifecycle/lifecycle.js";
import type { ChildRow } from "../lifecycle/store.js";

/** The child with that id, else that name, else that start of an id. A child finds only those of its own tree. */
export function find(life: Lifecycle, reference: string, by: Actor): ChildRow {
  const root = by.child === undefined ? undefined : life.child(by.child).root;
  const searches = [
    () => [life.store.child(reference) ?? []].flat(),
    () => life.store.children({ name: reference }),
    () => life.store.children({ prefix: reference }),
  ];
  for (const search of searches) {
    const [match, ...others] = search().filter((child) => root === undefined || child.root === root);
    if (match && others.length === 0) return match;
    if (!match) continue;
    const ids = [match, ...others]
      .slice(-8)
      .map(({ id, state, createdAt }) => `${id} (${state}, from ${isoTime(createdAt)})`);
    throw new BroodError(
      "usage",
      `"${reference}" could be any of ${others.length + 1} children. Give an id: ${ids.join(", ")}.`,
    );
  }
  const where = root === undefined ? "`brood ps --all` lists them" : "only those of your own tree can be reached";
  throw new BroodError("not_found", `There is no child "${reference}": ${where}.`);
}

export function requireDescendant(child: ChildRow, by: Actor, act: string): void {
  if (by.child === undefined || child.ancestors.includes(by.child)) return;
  throw new BroodError("refused", `You can ${act} only your own descendants, and ${child.id} is not one.`);
}
