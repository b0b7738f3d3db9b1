import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { projectOf } from "../../config/project.js";
import { BroodError, type ChildRow, type Environment } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import { realPath } from "../../system/paths.js";
import { originalOf, worktreePlanOf } from "../../worktrees/index.js";
import { type Core, type Draft, optionsOf } from "../feature.js";
import { boundsOf } from "./bounds.js";

interface Kept {
  /** The user's checkout in which the topmost sandboxed child began, before it could make one. */
  sandboxCheckout?: string;
}

/**
 * Below a sandboxed child, a worktree is made only of the repository that it began in. Any other is either its own
 * work, whose config names programs for git to run, or one that it has no right to commit to.
 */
export function planRepository(core: Core, { parent, spec, env, keep }: Draft): void {
  if (!boundsOf({ spec })) return;
  if (!parent || !boundsOf(parent)) {
    const top = projectOf(originalOf(core, spec.cwd));
    keep<Kept>({ sandboxCheckout: existsSync(join(top, ".git")) ? top : undefined });
    return;
  }
  const { sandboxCheckout } = optionsOf<Kept>(parent);
  keep<Kept>({ sandboxCheckout });
  const worktree = worktreePlanOf({ spec });
  if (!worktree || (sandboxCheckout && worktree.repository === repositoryAt(sandboxCheckout, env))) return;
  const cause = `${parent.id} is sandboxed, and did not begin in ${worktree.repository}.`;
  throw new BroodError("refused", `${cause} Start its child without a worktree.`);
}

/** What git writes to take a snapshot of the checkout that a child began in. Only broodkit names an index to git. */
export function storesOf(child: ChildRow, env: Environment): string[] {
  const { sandboxCheckout } = optionsOf<Kept>(child);
  const repository = sandboxCheckout && repositoryAt(sandboxCheckout, env);
  const stores = repository ? ["objects", "lfs"].map((name) => join(repository, name)).filter(existsSync) : [];
  return env.GIT_INDEX_FILE ? [...stores, realPath(dirname(env.GIT_INDEX_FILE))] : stores;
}

function repositoryAt(top: string, env: Environment): string {
  return Git.in(top, env).runSync(["rev-parse", "--path-format=absolute", "--git-common-dir"]).stdout.trimEnd();
}
