// Changes that conflict in the same files are mended one after another, each on top of the last. Mended all at once,
// only one could land, and the others would conflict again.
import { type Core, perSupervisor } from "../../features/feature.js";
import { Git } from "../../system/git.js";
import { type Change, requireWorktree } from "../../worktrees/index.js";
import { attemptOf } from "../attempts.js";
import type { Attempt } from "../gate.js";
import { lineOf, termsOf } from "./entries.js";

type Claim = { line: string; files: Set<string> };

/** By child, oldest first. A child waits only for older claims, so no two wait for each other. */
const claimsOf = perSupervisor(() => new Map<string, Claim>());

/** Claims these files until the child's run ends, and waits until nobody has an older claim on any of them. */
export async function claimFiles(attempt: Attempt, files: string[]): Promise<void> {
  const { core, child, scope, run } = attempt;
  const [claims, { ancestors }] = [claimsOf(core), core.life.child(child)];
  const own = { line: lineFor(attempt), files: new Set([...(claims.get(child)?.files ?? []), ...files]) };
  claims.set(child, own);

  function isFirst(): true | undefined {
    for (const [holder, claim] of claims) {
      if (holder === child) break;
      const mend = core.life.live.get(holder);
      if (!mend && !attemptOf(core, holder)) claims.delete(holder);
      // Such a mend may take hours, or wait for this very child.
      else if (mend?.waitsFor("provider", "answer", "permission") || ancestors.includes(holder)) continue;
      else if (claim.line === own.line && [...own.files].some((file) => claim.files.has(file))) return undefined;
    }
    return true;
  }
  if (isFirst()) return;
  // Whoever has the older claim may need this slot.
  if (run) core.life.slots.stepAside(run.slot);
  const resumptions = [run?.deadline?.hold(), run?.waitOn({ on: "merge" })];
  await Promise.allSettled([core.life.changes.until("tree", isFirst, scope.signal)]);
  for (const resume of resumptions) resume?.();
}

/** Keeps a change from overtaking those that are being mended in the same files. */
export async function waitForMends(attempt: Attempt, change: Change): Promise<void> {
  const { core, child, env } = attempt;
  const line = lineFor(attempt);
  const claims = [...claimsOf(core).values()].filter((claim) => claim.line === line);
  if (claims.length === 0 || claimsOf(core).has(child)) return;
  const paths = await Git.ofRepository(requireWorktree(core, child).repository, env).changedPaths(
    change.base,
    change.tree,
  );
  const claimed = paths.filter((path) => claims.some(({ files }) => files.has(path)));
  if (claimed.length > 0) await claimFiles(attempt, claimed);
}

export function dropClaim(core: Core, child: string): void {
  claimsOf(core).delete(child);
}

function lineFor({ core, child }: Attempt): string {
  return lineOf(requireWorktree(core, child).repository, termsOf(core, child)?.branch);
}
