import { BroodError, type Spec } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { stepsTo } from "../system/paths.js";
import { worktreeOf, worktreePlanOf } from "./worktree.js";

/** What `git check-ref-format --branch` refuses. A map may name thousands of branches, so git is not asked of each. */
const BAD_NAME = /^-|^HEAD$|^@$|(^|\/)(\.|\/|$)|\.lock(\/|$)|\.\.|\.$|@\{|[^!-~\u0080-\uffff]|[~^:?*[\\]/;

export function requireBranchName(name: string): void {
  if (!BAD_NAME.test(name)) return;
  const advice = "Give a name such as night or fix/parser.";
  throw new BroodError("usage", `Git takes no branch named ${JSON.stringify(name)}. ${advice}`);
}

/**
 * Refuses new children of one repository, unless each branch that they name is theirs alone to make. A worktree's
 * branch is moved and deleted, so it must never be anyone else's. `taken` says why each other name is not free.
 */
export function requireFreeBranches(stores: Stores, specs: Spec[], taken: [name: string, why: string][] = []): void {
  const plans = specs.flatMap((spec) => worktreePlanOf({ spec }) ?? []);
  const wanted = plans.flatMap(({ branch }) => branch ?? []);
  if (wanted.length === 0) return;

  const reasons = new Map<string, string>();
  /** The names that are taken, each by itself and by the folders that it lies in. */
  const [whole, byFolder] = [new Map<string, string>(), new Map<string, string>()];
  function take(name: string, why: string): void {
    reasons.set(name, why);
    whole.set(fold(name), name);
    for (const folder of stepsTo(fold(name))) if (!byFolder.has(folder)) byFolder.set(folder, name);
  }
  take("brood/ID", "is what children have by default");
  for (const id of stores.life.live.keys()) {
    const worktree = worktreeOf(stores, id);
    if (worktree && worktree.repository === plans[0]?.repository) take(worktree.branch, `is that of ${id}`);
  }
  for (const [name, why] of taken) take(name, why);
  for (const name of wanted) {
    requireBranchName(name);
    if (specs.some(({ options }) => "sandbox" in options) && !name.startsWith("brood/")) {
      const cause = `In a sandbox, git could move ${name} only if it could move your branches too.`;
      throw new BroodError("usage", `${cause} Give --branch brood/${name}. Nothing was started.`);
    }
    // Git cannot have both `a` and `a/b`.
    const clash = stepsTo(fold(name)).flatMap((prefix) => whole.get(prefix) ?? [])[0] ?? byFolder.get(fold(name));
    if (clash !== undefined) {
      const cause = `The branch ${clash} ${reasons.get(clash)}${clash === name ? "" : `, so git cannot make ${name}`}.`;
      throw new BroodError("usage", `${cause} Give --branch a name that is free. Nothing was started.`);
    }
    take(name, "is that of another row");
  }
}

/** A copy of a planned child's spec, whose worktree has that branch if one is given. */
export function onBranch(spec: Spec, branch: string | undefined): Spec {
  const worktree = worktreePlanOf({ spec });
  if (!worktree || branch === undefined) return spec;
  return { ...spec, options: { ...spec.options, worktree: { ...worktree, branch } } };
}

/** A branch is a file, and on macOS `Main` is the same file as `main`. */
function fold(name: string): string {
  return name.normalize().toLowerCase();
}
