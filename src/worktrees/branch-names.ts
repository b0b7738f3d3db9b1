import { optionsOf } from "../features/feature.js";
import { BroodError, type Environment, type Lifecycle, type Spec } from "../lifecycle/index.js";
import { Git } from "../system/git.js";
import { requireBranchName } from "./plan.js";
import { type WorktreeOptions, worktreeOf } from "./worktree.js";

/**
 * Refuses new children of one repository, unless each branch that they name is theirs alone to make. A worktree's
 * branch is moved and deleted, so it must never be anyone else's.
 */
export function requireFreeBranches(life: Lifecycle, specs: Spec[], env: Environment = process.env): void {
  const planned = specs.flatMap((spec) => optionsOf<WorktreeOptions>({ spec }).worktree ?? []);
  const wanted = planned.flatMap(({ branch }) => branch ?? []);
  const [first] = planned;
  if (!first || wanted.length === 0) return;

  const listing = ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"];
  const existing = Git.ofRepository(first.repository, env).glance(listing).stdout.split("\n");
  const taken = new Map<string, string>([["brood/ID", "is what children have by default"]]);
  for (const id of life.live.keys()) {
    const worktree = worktreeOf(life.child(id));
    if (worktree?.repository === first.repository) taken.set(worktree.branch, `is that of ${id}`);
  }
  const { mergeTerms, sandbox } = optionsOf<{ mergeTerms?: { branch: string }; sandbox?: object }>({
    spec: specs[0] as Spec,
  });
  if (mergeTerms) taken.set(mergeTerms.branch, "is the one to land on");
  for (const name of existing) taken.set(name, "exists already");
  for (const name of wanted) {
    requireBranchName(name, env);
    if (sandbox && !name.startsWith("brood/")) {
      const cause = `In a sandbox, git could move ${name} only if it could move your branches too.`;
      throw new BroodError("usage", `${cause} Give --branch brood/${name}. Nothing was started.`);
    }
    // Git cannot have both `a` and `a/b`.
    const clash = [...taken.keys()].find((other) => isAtOrBelow(name, other) || isAtOrBelow(other, name));
    if (clash !== undefined) {
      const cause = `The branch ${clash} ${taken.get(clash)}${clash === name ? "" : `, so git cannot make ${name}`}.`;
      throw new BroodError("usage", `${cause} Give --branch a name that is free. Nothing was started.`);
    }
    taken.set(name, "is that of another row");
  }
}

/** A copy of a planned child's spec, whose worktree has that branch if one is given. */
export function onBranch(spec: Spec, branch: string | undefined): Spec {
  const { worktree } = optionsOf<WorktreeOptions>({ spec });
  if (!worktree || branch === undefined) return spec;
  return { ...spec, options: { ...spec.options, worktree: { ...worktree, branch } } };
}

/** A branch is a file, and on macOS `Main` is the same file as `main`. */
function isAtOrBelow(name: string, other: string): boolean {
  const folded = (branch: string): string => `${branch.normalize().toLowerCase()}/`;
  return folded(name).startsWith(folded(other));
}
