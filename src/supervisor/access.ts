import { resolveFrom } from "../config/working-directory.js";
import { BroodError, printable } from "../failures/index.js";
import type { Access, Call, Core } from "../features/feature.js";
import { childrenWithKey } from "../jobs/index.js";
import { type Actor, type ChildRow, isLive, isoTime, type Lifecycle } from "../lifecycle/index.js";
import { isInside, realPath } from "../system/paths.js";
import { worktreeAround } from "../worktrees/index.js";

/** A shorter start of an id would too often be a key, or another child's. */
const SHORTEST_PREFIX = 4;
const MOST_NAMED = 8;

/**
 * The child with that id, else that name or key, else that start of an id. What could mean two is refused. A child
 * finds only those of its own tree, and a caller prefers those of its own trees.
 */
export function findChild(call: Core & Pick<Call, "cwd">, reference: string, by: Actor): ChildRow {
  const { life } = call;
  const root = by.child === undefined ? undefined : life.child(by.child).root;
  const reachable = (found: (ChildRow | undefined)[]): ChildRow[] => {
    const all = found.flatMap((child) => (child && (root === undefined || child.root === root) ? child : []));
    const own = all.length > 1 ? all.filter((child) => isCallers(life, child, by)) : [];
    return own.length > 0 ? own : all;
  };
  const [exact] = reachable([life.store.child(reference)]);
  if (exact) return exact;

  const namesakes = reachable(life.store.children({ name: reference }));
  // A name passes on once its holder has ended.
  const named = namesakes.slice(0, -1).some(({ state }) => isLive(state)) ? namesakes : namesakes.slice(-1);
  const keys = new Map(childrenWithKey(call, reference, call.cwd).map(({ child, name }) => [child, name]));
  const keyed = [...keys.keys()].flatMap((id) => reachable([life.store.child(id)]));
  const meant = [...new Map([...named, ...keyed].map((child) => [child.id, child])).values()];
  const isPrefix = meant.length === 0 && reference.length >= SHORTEST_PREFIX;
  const matches = isPrefix ? reachable(life.store.children({ prefix: reference })) : meant;
  if (matches.length > 1) {
    const describe = ({ id, state, createdAt }: ChildRow): string =>
      `${id} (${[keys.get(id), state].filter(Boolean).join(", ")}, from ${isoTime(createdAt)})`;
    const choices = matches.slice(-MOST_NAMED).map(describe).join(", ");
    throw new BroodError("usage", `"${reference}" could be any of ${matches.length} children. Give an id: ${choices}.`);
  }
  if (matches[0]) return matches[0];
  const where = root === undefined ? "`brood ps --all` lists them" : "only those of your own tree can be reached";
  const tooShort = /^[\da-f]{1,3}$/.test(reference) ? ` The start of an id needs ${SHORTEST_PREFIX} characters.` : "";
  throw new BroodError("not_found", `There is no child "${reference}": ${where}.${tooShort}`);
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

function isCallers(life: Lifecycle, child: ChildRow, by: Actor): boolean {
  return life.child(child.root).reportsTo === by.address;
}

/** The real path of a `cwd` that a model gave, which must lie in its own directory or worktree. */
export function directoryWithin(call: Call & Core, given: string): string {
  const own = realPath(call.cwd);
  const bounds = worktreeAround(call, own)?.path ?? own;
  const cwd = realPath(resolveFrom(call.cwd, given));
  if (isInside(cwd, bounds)) return cwd;
  throw new BroodError("refused", printable(`cwd: ${cwd} is outside your directory. Give a folder within ${bounds}.`));
}
