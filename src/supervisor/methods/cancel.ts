import { z } from "zod";
import { id } from "../../features/feature.js";
import { cancelBlocked } from "../../jobs/index.js";
import { cancelMerges } from "../../landing/index.js";
import { cancel as cancelRun, cancelTrees, promote as promoteRun } from "../../lifecycle/index.js";
import { requireOwn } from "../access.js";
import { inbox, method } from "../call.js";

/** Resolves when they have ended, with the child and then the descendants that ended with it. */
export const cancel = method({
  /** With `mine`, another caller's child is refused. */
  input: z.strictObject({ id, tree: z.boolean().optional(), mine: z.boolean().optional(), inbox }),
  access: { only: "descendants", act: "cancel" },
  route: "act",
  async handle(call, { id: reference, tree, mine }) {
    const { life, pool, actor, find, view } = call;
    const child = find(reference);
    if (mine) requireOwn(life, child, actor());
    const ending = tree ? cancelTrees(life, [child.id]) : cancelRun(life, child.id);
    const [runs] = await Promise.all([ending, cancelMerges(call, [child.id])]);
    cancelBlocked(call, [child.id]);
    if (tree) await pool.forgetAll((id) => life.store.child(id)?.ancestors.concat(id).includes(child.id) ?? true);
    return [...new Set([child.id, ...runs.map((run) => run.child.id)])].map(view);
  },
});

export const promote = method({
  input: z.strictObject({ id }),
  access: "tree",
  route: "act",
  handle({ life, actor, find, view }, request) {
    const { id } = find(request.id);
    if (id !== actor().child) find(id, { only: "descendants", act: "promote" });
    const run = life.live.get(id);
    if (run) promoteRun(life, run);
    return view(id);
  },
});
