import { relative } from "node:path";
import { z } from "zod";
import { realPathOf } from "../../config/project.js";
import { type Allowance, askedTerms, type PlanOptions } from "../../landing/index.js";
import type { Spec } from "../../lifecycle/index.js";
import { isInside } from "../../system/paths.js";
import { onBranch, worktreePlanOf } from "../../worktrees/index.js";
import type { OrderOptions } from "../order.js";
import type { KeyedRow } from "./rows.js";

/** The file or folder that a map's rows were read from, if that is a plan. */
export const givenPlan = z.strictObject({ path: z.string(), isFolder: z.boolean(), tag: z.string().optional() });

export type GivenPlan = z.output<typeof givenPlan>;

/** Gives the function that makes a row's own spec from the one that all rows have in common. */
export function rowSpecs(
  common: Spec,
  plan: GivenPlan | undefined,
): (row: KeyedRow, chain?: number, repairs?: string) => Spec {
  const [worktree, terms] = [worktreePlanOf({ spec: common }), askedTerms({ spec: common })];
  const real = plan && realPathOf(plan.path);
  const path = worktree && real && isInside(real, worktree.source) ? relative(worktree.source, real) || "." : undefined;
  const shared = {
    ...common.options,
    ...(plan && path && { worktree: { ...worktree, plan: { path, isFolder: plan.isFolder } } }),
  };

  return ({ checkArgs, check, after, allow, entry, message, branch }, chain, repairs) => {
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
          ...(repairs && { repairs }),
        },
      },
      branch,
    );
  };
}
