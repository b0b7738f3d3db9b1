// A base that has moved into conflict with a pull request.

import { isAtWork } from "../../../landing/index.js";
import { BroodError } from "../../../lifecycle/index.js";
import { statusOf } from "../../outcome.js";
import { rebaseJob } from "../../rebuild/rebase.js";
import { keysOf } from "../../rebuild/request.js";
import { fetchTips, trackingRef } from "../remote.js";
import { type OpenRow, openRowsOf, updatePullRow } from "../tables.js";
import type { ForgeTarget } from "./feedback.js";
import { MOST_ROUNDS, pushOpen } from "./mends.js";
import { leaveToPerson, tell } from "./news.js";

/** Rebases the job's branch if a pull request conflicts, has its authors mend that, and pushes. Gives whether it did. */
export async function rebaseIfInConflict(target: ForgeTarget): Promise<boolean> {
  const { call, job, git, base, remotes } = target;
  const tips = await fetchTips(target);
  const byHand = `\`brood rebase --job ${job.name} --onto ${remotes.base}/${base}\``;
  const rows: OpenRow[] = [];
  for (const row of openRowsOf(call, job.id).filter((each) => each.base === base)) {
    const head = tips.branches.get(row.branch);
    if (!head || !(await git.mergeCommits(tips.base, head)).conflicts) continue;
    const isShared = row.isShared || head !== row.pushed?.commit;
    const why = isShared
      ? "someone else has pushed to it"
      : (row.rounds?.[base] ?? 0) >= MOST_ROUNDS && `it has been rebased ${MOST_ROUNDS} times`;
    if (why)
      leaveToPerson(
        target,
        row,
        `It conflicts with ${base}, and ${why}. Resolve that on its branch, or run ${byHand}.`,
      );
    else rows.push(row);
  }
  if (!rows[0]) return false;

  const children = rows.flatMap(({ pushed }) => pushed?.children ?? []).filter((id) => call.life.store.child(id));
  const areIdle = (): Promise<true> =>
    call.life.changes.until("tree", () => !children.some((child) => isAtWork(call, child)) || undefined, call.signal);
  await areIdle();
  for (const row of rows) {
    updatePullRow(call, row, { rounds: { ...row.rounds, [base]: (row.rounds?.[base] ?? 0) + 1 } });
    tell(target, row, `It conflicts with ${base}, and is being rebased.`);
  }
  try {
    for (const note of (await rebaseJob(call, job, trackingRef(target))).notes) tell(target, undefined, note);
  } catch (error) {
    if (!(error instanceof BroodError) || error.code === "unavailable") throw error;
    for (const row of rows)
      leaveToPerson(target, row, `It conflicts with ${base}, and could not be rebased: ${error.message}`);
    return false;
  }
  await areIdle();
  await pushOpen(target);
  for (const row of rows) {
    const lost = children.filter((id) => row.pushed?.children.includes(id) && statusOf(call, call.life.child(id)).next);
    if (lost[0]) leaveToPerson(target, row, `After the rebase, these did not land again: ${keysOf(call, lost)}.`);
  }
  return true;
}
