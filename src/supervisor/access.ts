import type { MayRead } from "../config/regular-file.js";
import type { Access, Core } from "../features/feature.js";
import { type Actor, BroodError, type ChildRow, isLive, isoTime, type Lifecycle } from "../lifecycle/index.js";

/**
 * The child with that id, else that name, else that start of an id. A child finds only those of its own tree,
 * and a caller prefers those of its own trees.
 */
export function findChild(life: Lifecycle, reference: string, by: Actor): ChildRow {
  const root = by.child === undefined ? undefined : life.child(by.child).root;
  const searches = [
    () => [life.store.child(reference) ?? []].flat(),
    () => life.store.children({ name: reference }),
    () => life.store.children({ prefix: reference }),
  ];
  for (const search of searches) {
    const found = search().filter((child) => root === undefined || child.root === root);
    const own = found.length > 1 ? found.filter((child) => isCallers(life, child, by)) : [];
    const [match, ...others] = own.length > 0 ? own : found;
    if (match && others.length === 0) return match;
    if (!match) continue;
    // A name passes on once its holder has ended.
    const [newest = match, ...earlier] = [match, ...others].reverse();
    if (newest.name === reference && !earlier.some(({ state }) => isLive(state))) return newest;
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

/** For a caller who gives a name that a live child of another of its trees has: `findChild` will refuse to choose. */
export function namesakeNotes(life: Lifecycle, name: string | undefined, by: Actor): string[] {
  if (name === undefined || by.child !== undefined) return [];
  const namesake = life.store.children({ name }).findLast((child) => isLive(child.state) && isCallers(life, child, by));
  return namesake ? [`${namesake.id} is named "${name}" too, so give an id for either while that one is live.`] : [];
}

export function requirePerson(access: Access, by: Pick<Actor, "child">): void {
  if (by.child === undefined || access === "tree" || access.only !== "person") return;
  throw new BroodError("refused", `Only a person ${access.act}, never an agent.`);
}

/** The one guard of what a child may do to another of its tree. */
export function requireAccess(access: Access, child: ChildRow, by: Pick<Actor, "child">): ChildRow {
  if (by.child === undefined || access === "tree" || child.ancestors.includes(by.child)) return child;
  throw new BroodError("refused", `You can ${access.act} only your own descendants, and ${child.id} is not one.`);
}

/** A model that is no child of ours acts only on the trees that it started. */
export function requireOwn(life: Lifecycle, child: ChildRow, by: Actor): void {
  if (by.child !== undefined || isCallers(life, child, by)) return;
  throw new BroodError("refused", `${child.id} works for someone else. You can read it, and no more.`);
}

/** Which files may be read at that child's word, if not all. */
export function mayReadFor({ life, hooks }: Core, id: string | undefined): MayRead | undefined {
  const child = id === undefined ? undefined : life.store.child(id);
  return child && hooks.reduce<MayRead | undefined>((found, hook) => found ?? hook.mayRead?.(child), undefined);
}

function isCallers(life: Lifecycle, child: ChildRow, by: Actor): boolean {
  return life.child(child.root).reportsTo === by.address;
}
