// A rebuild is stored before any ref is touched. Whether the branch has moved then decides all the rest, also after a crash.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { amendReport, runsOf } from "../../features/children.js";
import { emit } from "../../features/events/index.js";
import type { Address, Environment } from "../../lifecycle/index.js";
import type { Merge } from "../../records.js";
import type { Stores } from "../../store/child-table.js";
import { Git } from "../../system/git.js";
import { type Change, rememberOldTip, removeStaleLocks, updateWorktree } from "../../worktrees/index.js";
import { mergeOf } from "../merge-record.js";
import { type CommitRow, replaceCommits } from "../queue/commits.js";
import { openEntry, type Terms } from "../queue/entries.js";
import { type Move, type Moved, moveBranch } from "../queue/move.js";
import { settleStoredMove, withCheckoutLock } from "../queue/moves.js";

export const REBUILDS_TABLE = "CREATE TABLE rebuilds (id TEXT PRIMARY KEY, body TEXT NOT NULL)";

/** What a rebuild means for one child. */
export interface Effect {
  child: string;
  /** All that it has landed afterwards. */
  rows: CommitRow[];
  /** Its work that leaves the branch. Unless it is `dropped`, that is landed again, `after` that of other children. */
  leaving?: { change: Change; terms: Terms; dropped?: string; after: string[] };
}

export interface Rebuild {
  id: string;
  repository: string;
  move: Move;
  effects: Effect[];
  /** The ref for the tip that the branch had, unless the new one has that behind it. */
  oldTip?: string;
  /** Who asked. */
  address: Address;
}

/** Moves the branch, and stores what follows from that. If the branch stays where it was, so does all else. */
export async function commitRebuild(stores: Stores, rebuild: Rebuild, env: Environment): Promise<Moved> {
  const { id, repository, move } = rebuild;
  stores.database.write("INSERT INTO rebuilds VALUES (?, ?)", id, JSON.stringify(rebuild));
  await stores.database.saved();
  try {
    const refs = refsOf(rebuild).map(([ref, commit]) => `create ${ref} ${commit}\n`);
    await Git.ofRepository(repository, env).run(["update-ref", "--stdin"], refs.join(""));
    return move.from === move.to ? { state: "moved" } : await withCheckoutLock(move.top, () => moveBranch(move, env));
  } finally {
    await settle(stores, rebuild, env);
  }
}

/** Finishes or takes back the rebuilds that a crash cut short: all, or those of one branch. */
export async function settleRebuilds(
  stores: Stores,
  env: Environment,
  only?: { repository: string; branch: string },
): Promise<void> {
  for (const rebuild of stores.database.bodies<Rebuild>("rebuilds")) {
    if (!only || (only.repository === rebuild.repository && only.branch === rebuild.move?.branch))
      await settle(stores, rebuild, env);
  }
}

async function settle(stores: Stores, rebuild: Rebuild, env: Environment): Promise<void> {
  const { id, repository, move, oldTip, effects, address } = rebuild;
  const git = Git.ofRepository(repository, env);
  const made: string[][] = [];
  for (const [ref, commit] of existsSync(repository) ? refsOf(rebuild) : []) {
    await removeStaleLocks(join(repository, ref));
    if ((await git.commitAt(ref)) === commit) made.push([ref, commit]);
  }
  const hasMoved = move.from === move.to ? made.length === refsOf(rebuild).length : await settleStoredMove(move, env);
  if (!hasMoved && made.length > 0)
    await git.run(["update-ref", "--stdin"], made.map((ref) => `delete ${ref.join(" ")}\n`).join(""));

  stores.database.write("DELETE FROM rebuilds WHERE id = ?", id);
  if (!hasMoved) return;
  if (oldTip) rememberOldTip(stores, { repository, branch: move.branch, ref: oldTip });
  const merges = effects.flatMap((effect) =>
    stores.life.store.child(effect.child) ? apply(stores, effect, address) : [],
  );
  // Those that hear of one task look at the others too, so all are stored first.
  for (const merge of merges) emit(stores.life, merge.child, { type: "merge", merge });
}

function apply(stores: Stores, { child, rows, leaving }: Effect, address: Address): Merge {
  const { life } = stores;
  replaceCommits(stores, child, rows);
  const reason = leaving?.dropped === undefined ? "it no longer fitted when the branch was rebuilt" : "it was dropped";
  const left: Merge = { ...mergeOf(life, child, leaving?.terms ?? {}), state: "skipped", reason };
  for (const run of runsOf(life, life.child(child))) {
    if (run.extras?.merge?.state === "merged") amendReport(life, run, { merge: rows.at(-1)?.merge ?? left });
  }
  if (!leaving) return rows.at(-1)?.merge ?? left;

  const { change, terms, dropped, after } = leaving;
  const anew = { branch: undefined, start: undefined, landed: undefined };
  updateWorktree(stores, child, { ...anew, stage: "unready", base: change.base, unlanded: change });
  if (dropped !== undefined) openEntry(stores, { child, terms, state: "closed", dropped, after });
  else openEntry(stores, { child, terms, state: "judging", resolve: true, after, address });
  return left;
}

/** The refs that keep the old tip, and each piece of work that leaves the branch. */
function refsOf({ effects, oldTip, move }: Rebuild): [ref: string, commit: string][] {
  const ofWork = effects.flatMap(({ child, leaving }): [string, string][] =>
    leaving ? [[`refs/heads/brood/${child}`, leaving.change.head]] : [],
  );
  return oldTip ? [...ofWork, [oldTip, move.from]] : ofWork;
}
