import { type Child, isLive } from "../../src/records.js";

export interface Branch {
  child: Child;
  depth: number;
  /** How many children it has, shown or not. */
  below: number;
  /** How many of its descendants are live. */
  liveBelow: number;
}

/**
 * Each child after its parent. The trees in which something is live come first, and among equals the newest. What is
 * below a `folded` child is left out.
 */
export function arrange(children: Child[], folded?: ReadonlySet<string>): Branch[] {
  const below = new Map(children.map(({ id }): [string, Child[]] => [id, []]));
  const roots: Child[] = [];
  for (const child of children) (below.get(child.parent ?? "") ?? roots).push(child);

  const liveBelow = new Map<string, number>();
  const liveIn = ({ id, state }: Child): number => (liveBelow.get(id) ?? 0) + Number(isLive(state));
  for (const child of children.toReversed()) {
    if (child.parent) liveBelow.set(child.parent, (liveBelow.get(child.parent) ?? 0) + liveIn(child));
  }

  const branches: Branch[] = [];
  const place = (child: Child, depth: number): void => {
    const own = below.get(child.id) ?? [];
    branches.push({ child, depth, below: own.length, liveBelow: liveBelow.get(child.id) ?? 0 });
    if (!folded?.has(child.id)) for (const next of own) place(next, depth + 1);
  };
  roots.reverse();
  for (const root of [...roots.filter(liveIn), ...roots.filter((one) => !liveIn(one))]) place(root, 0);
  return branches;
}

/** A child's descendants, however deep. */
export function familyOf(id: string, children: Child[]): Child[] {
  const family = new Set<string | undefined>([id]);
  return children.filter((child) => family.has(child.parent) && family.add(child.id));
}
