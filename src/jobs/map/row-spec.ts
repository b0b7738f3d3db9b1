import { relative } from "node:path";
import { z } from "zod";
import { realPathOf } from "../../config/project.js";
import { type Allowance, askedTerms, type CommitOptions, type PlanOptions } from "../../landing/index.js";
import type { Spec } from "../../lifecycle/index.js";
import { isInside } from "../../system/paths.js";
import { onBranch, type WorktreePlan, worktreePlanOf } from "../../worktrees/index.js";
import type { OrderOptions } from "../order.js";
import type { KeyedRow } from "./rows.js";

/** The file or folder that a map's rows were read from, if that is a plan. */
export const givenPlan = z.strictObject({ path: z.string(), isFolder: z.boolean(), tag: z.string().optional() });

export type GivenPlan = z.output<typeof givenPlan>;

/** The same worktree, which knows of the plan if that lies in its checkout. */
export function withPlan(worktree: WorktreePlan | undefined, plan: GivenPlan | undefined): WorktreePlan | undefined {
  const real = plan && realPathOf(plan.path);
  if (!worktree || !real || !isInside(real, worktree.source)) return worktree;
  return { ...worktree, plan: { path: relative(worktree.source, real) || ".", isFolder: plan.isFolder } };
}

/** Gives the function that makes a row's own spec from the one that all rows have in common. */
export function rowSpecs(
  common: Spec,
  plan: GivenPlan | undefined,
): (row: KeyedRow, chain?: number, repairs?: string) => Spec {
  const [worktree, terms] = [withPlan(worktreePlanOf({ spec: common }), plan), askedTerms({ spec: common })];
  const path = worktree?.plan?.path;
  const shared = { ...common.options, ...(path && { worktree }) };

  return ({ checkArgs, check, after, allow, entry, message, branch, title, label, issue }, chain, repairs) => {
    const file =
      plan &&
      path &&
      entry &&
      (plan.isFolder ? `${path}/${relative(plan.path, entry.file)}`.replace(/^\.\//, "") : path);
    const ofPlan: OrderOptions & Allowance & PlanOptions = {
      after,
      chain,
      mayWeaken: allow,
      planEntry: file ? { file, key: entry.key, isInFolder: plan.isFolder, tag: plan.tag } : undefined,
    };
    const ofCommit: CommitOptions | undefined = worktree && { title, label: label.slice(0, 200), issue };
    const landing = terms && message !== undefined && { landing: { ...terms, message } };
    return onBranch(
      {
        ...common,
        options: {
          ...shared,
          checkArgs,
          ...(check && { check }),
          ...(plan && ofPlan),
          ...landing,
          ...ofCommit,
          ...(repairs && { repairs }),
        },
      },
      branch,
    );
  };
}
