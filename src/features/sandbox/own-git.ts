import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Run } from "../../lifecycle/index.js";
import { ChildTable } from "../../store/child-table.js";
import { gitSandboxes, hasReftable } from "../../system/git.js";
import type { Confine } from "../../system/launch.js";
import { isInside, realPath } from "../../system/paths.js";
import { worktreeAround } from "../../worktrees/index.js";
import type { Core } from "../feature.js";
import { type Bounds, boundsOf, directoryOf, strictest } from "./bounds.js";
import { confine } from "./confine.js";
import { storesOf } from "./repository.js";

const shape = z.object({ write: z.array(z.string()), hide: z.array(z.string()), env: z.array(z.string()).optional() });

/** By the owner of each worktree: the bounds of all the sandboxed children that have worked in it. */
export const WORKTREE_BOUNDS = new ChildTable<Bounds>("worktree_bounds", shape);

/** These write beyond a child's bounds, and neither look into its files nor run a filter. */
const UNCONFINED = ["worktree", "clone", "config"];
/** From the top of a checkout, these run git in each repository within it. */
const DESCENDING = ["status", "add"];
/** These store objects, which a child that cannot commit may not. */
const STORING = ["add", "commit-tree", "mktree"];

/**
 * Has broodkit's own git run within a child's bounds, wherever that child could write. Git runs what the config of a
 * nested repository names, and follows a HEAD or a link to any branch or file. Gives the hook for a run's start.
 */
export function confineOwnGit(core: Core): (run: Run) => void {
  const { life, home, scope } = core;
  /** The live runs that write a folder of the user's. */
  const inPlace = new Map<Run, Bounds & { directory: string }>();
  const common = { home, isOwnGit: true, warn: (warning: string): void => process.emitWarning(warning) };

  function sandboxFor(cwd: string, command: string): Confine | undefined {
    if (UNCONFINED.includes(command)) return undefined;
    const worktree = worktreeAround(core, cwd);
    if (worktree) {
      const { path: directory, repository, branch } = worktree;
      const bounds = boundsOf(life.child(worktree.owner)) ?? WORKTREE_BOUNDS.get(core, worktree.owner);
      if (!bounds || !existsSync(directory)) return undefined;
      // This runs no program of the child's, and is how broodkit moves the worktree's branch.
      const movesBranch =
        command === "update-ref" && cwd === directory && branch.startsWith("brood/") && hasReftable(repository);
      const write = movesBranch ? [...bounds.write, realPath(join(repository, "reftable"))] : bounds.write;
      return confine({ ...common, ...bounds, write, directory, repository, checksOut: true });
    }
    if (inPlace.size === 0 || isInside(cwd, realPath(home))) return undefined;
    const found = [...inPlace].find(([, { directory }]) =>
      isInside(directory, cwd)
        ? DESCENDING.includes(command)
        : isInside(cwd, directory) && cwd !== join(directory, ".git"),
    );
    if (!found) return undefined;
    const [{ child }, bounds] = found;
    return (start, scope) => {
      const stores = STORING.includes(command) ? storesOf(life.child(child.id), start.env) : [];
      return confine({ ...common, ...bounds, write: [...bounds.write, ...stores] })(start, scope);
    };
  }

  gitSandboxes.add(sandboxFor);
  scope.defer(() => gitSandboxes.delete(sandboxFor));
  return (run) => {
    const child = life.child(run.child.id);
    const bounds = boundsOf(child);
    if (!bounds) return;
    const directory = directoryOf(core, child);
    const owner = worktreeAround(core, directory)?.owner;
    if (owner === undefined) {
      inPlace.set(run, { ...bounds, directory });
      run.scope.defer(() => inPlace.delete(run));
    } else WORKTREE_BOUNDS.set(core, owner, strictest([WORKTREE_BOUNDS.get(core, owner) ?? bounds, bounds]));
  };
}
