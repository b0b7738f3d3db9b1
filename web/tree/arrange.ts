import type { Child } from "../../src/lifecycle/records.js";

export interface Branch {
  child: Child;
  depth: number;
  /** How many children it has, shown or not. */
  below: number;
}

/** Each child after its parent, the newest tree first. What is below a `folded` child is left out. */
export function arrange(children: Child[], folded?: ReadonlySet<string>): Branch[] {
  const below = new Map(children.map(({ id }): [string, Child[]] => [id, []]));
  const roots: Child[] = [];
  for (const child of children) (below.get(child.parent ?? "") ?? roots).push(child);
  const place = (child: Child, depth: number): Branch[] => {
    const own = below.get(child.id) ?? [];
    const shown = folded?.has(child.id) ? [] : own;
    return [{ child, depth, below: own.length }, ...shown.flatMap((next) => place(next, depth + 1))];
  };
  return roots.reverse().flatMap((root) => place(root, 0));
}
