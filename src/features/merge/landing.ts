import { existsSync } from "node:fs";
import { exclusively } from "../../agents/process/mutex.js";
import { type Environment, type Lifecycle, type Merge, messageOf } from "../../lifecycle/index.js";
import { type Core, changeOptions } from "../feature.js";
import { removeSpent, reread, update, type Work, type Worktree, workIn, worktreeOf } from "../worktrees/index.js";
import { type Move, settleMove } from "./move.js";

/** A merge that is under way. It is stored before the checkout is touched, and until all that follows is done. */
export interface Landing {
  move: Move;
  work: Work;
  /** Its record, if the branch moves. */
  merge: Merge;
}

export interface MergeOptions {
  /** The branch that the child's worktree starts from. */
  beganOn?: string;
}

export const LANDINGS = "CREATE TABLE landings (child TEXT PRIMARY KEY, top TEXT NOT NULL, body TEXT NOT NULL)";

export async function beginLanding({ database }: Core, landing: Landing): Promise<void> {
  const { merge, move } = landing;
  database.write("INSERT OR REPLACE INTO landings VALUES (?, ?, ?)", merge.child, move.top, JSON.stringify(landing));
  await database.saved();
}

export function endLanding({ database }: Core, child: string): void {
  database.write("DELETE FROM landings WHERE child = ?", child);
}

/** Settles the merges into a checkout that a crash cut short. The caller holds no turn. */
export async function settleLandings(core: Core, top: string, env: Environment): Promise<void> {
  const { life, database } = core;
  for (const { child } of database.all<{ child: string }>("SELECT child FROM landings WHERE top = ?", top)) {
    const worktree = worktreeOf(life.store.child(child));
    // One that is still under way holds this turn, and is gone after it.
    await exclusively(worktree?.path ?? child, async () => {
      const [landing] = database.bodies<Landing>("landings WHERE child = ?", child);
      if (landing && existsSync(top)) await settleLanding(life, landing, worktree, env);
      endLanding(core, child);
    });
  }
}

/** Removes a worktree whose work is on the branch, and has the reports that name it say so. Gives the final record. */
export async function retire(
  life: Lifecycle,
  worktree: Worktree,
  env: Environment,
  merge: Merge,
  work?: Work,
): Promise<Merge> {
  const warnings = [...(merge.warnings ?? [])];
  try {
    const removal = await removeSpent(life, worktree, env, work?.head, merge.state === "merged");
    warnings.push(...removal.warnings);
    if (!removal.kept) {
      if (merge.branch) changeOptions<MergeOptions>(life, worktree.owner, { beganOn: merge.branch });
      await update(life, worktree, { base: undefined, start: undefined });
    }
  } catch (error) {
    warnings.push(`Its worktree could not be removed: ${messageOf(error)}`);
  }
  const final = { ...merge, ...(warnings[0] && { warnings }) };
  if (merge.state === "merged" || !reread(life, worktree).stage) amendReports(life, worktree, final);
  return final;
}

async function settleLanding(
  life: Lifecycle,
  { move, work, merge }: Landing,
  worktree: Worktree | undefined,
  env: Environment,
): Promise<void> {
  if (!(await exclusively(turnOf(move.top), () => settleMove(move, env))) || !worktree) return;
  const now = reread(life, worktree);
  const left = await workIn(life, now, env);
  // What a person has written there since is kept.
  if (!left || left.tree === work.tree) await retire(life, now, env, merge, work);
}

/** What `exclusively` knows a checkout by. Its path alone may be a worktree's turn. */
export function turnOf(top: string): string {
  return `${top}/.git/index`;
}

/** A child below the owner names the worktree too, if it was the one to make it again. */
function amendReports({ store }: Lifecycle, { owner, path }: Worktree, merge: Merge): void {
  const family = store.children({ root: store.child(owner)?.root ?? owner });
  for (const { id, run: last } of family.filter(({ id, ancestors }) => id === owner || ancestors.includes(owner))) {
    for (let number = 1; number <= last; number++) {
      const run = store.run(id, number);
      if (run?.extras?.worktree?.path !== path) continue;
      store.saveRun({ ...run, extras: { ...run.extras, worktree: undefined, merge } });
    }
  }
}
