// The journal of moves. A move is stored before the checkout is touched, and until its result has been stored.
import { existsSync } from "node:fs";
import { z } from "zod";
import type { Environment } from "../../lifecycle/index.js";
import type { MergeResult } from "../../records.js";
import type { Stores } from "../../store/child-table.js";
import { exclusively } from "../../system/mutex.js";
import { type Change, updateWorktree } from "../../worktrees/index.js";
import { mergeOf, recordMerge } from "../merge-record.js";
import type { ChainCommit } from "./candidate.js";
import { addCommit, type Landed } from "./commits.js";
import { entryOf, updateEntry } from "./entries.js";
import { type Move, type Moved, moveBranch, settleMove } from "./move.js";

export const MOVES_TABLE = "CREATE TABLE moves (child TEXT PRIMARY KEY, top TEXT NOT NULL, body TEXT NOT NULL)";

/** One child's part in a move. */
interface Part {
  move: Move;
  change: Change;
  /** The child's record, if the branch moves. */
  merge: Landed;
}

const commit = z.string().regex(/^[\da-f]{40,}$/);
const PART = z.object({
  move: z.object({ top: z.string(), branch: z.string(), from: commit, to: commit }),
  change: z.object({ head: commit, tree: commit }),
  merge: z.object({ child: z.string() }),
});

/** Moves a branch to the end of a chain. If it moves, each child of the chain has landed, whatever happens next. */
export async function landChain(stores: Stores, move: Move, chain: ChainCommit[], env: Environment): Promise<Moved> {
  const parts = chain.map(({ candidate: { author, terms, change }, commit, files }): Part => {
    return { move, change, merge: { ...mergeOf(stores.life, author.id, terms), state: "merged", commit, files } };
  });
  for (const part of parts)
    stores.database.write("REPLACE INTO moves VALUES (?, ?, ?)", part.merge.child, move.top, JSON.stringify(part));
  await stores.database.saved();
  const [result] = await Promise.allSettled([withCheckoutLock(move.top, () => moveBranch(move, env))]);
  // Git may have moved the branch and failed after that. If not even that can be told, the move stays in the journal.
  const hasMoved = result.status === "fulfilled" ? result.value.state === "moved" : await settleStoredMove(move, env);
  finish(stores, parts, hasMoved);
  if (result.status === "fulfilled") return result.value;
  if (hasMoved) return { state: "moved" };
  throw result.reason;
}

/** Finishes or takes back the moves in a checkout that a crash cut short: all, or those of one branch. */
export async function settleMoves(stores: Stores, top: string, env: Environment, branch?: string): Promise<void> {
  const stored = stores.database.bodies<Part>("moves WHERE top = ?", top).filter((one) => PART.safeParse(one).success);
  const parts = stored.filter(({ move }) => branch === undefined || move.branch === branch);
  for (const move of new Map(parts.map((part) => [part.move.to, part.move])).values()) {
    const together = parts.filter((part) => part.move.to === move.to);
    finish(stores, together, await settleStoredMove(move, env));
  }
}

/** What cannot be settled now stays stored. The next merge there tries again, and says what is wrong. */
export async function settleAllMoves(stores: Stores): Promise<void> {
  const checkouts = stores.database.all<{ top: string }>("SELECT DISTINCT top FROM moves");
  await Promise.allSettled(checkouts.map(({ top }) => settleMoves(stores, top, process.env)));
}

export function isMoving({ database }: Stores, child: string): boolean {
  return database.get("SELECT 1 FROM moves WHERE child = ?", child) !== undefined;
}

export function answerEntry(stores: Stores, child: string, result: MergeResult, fault?: string): void {
  const { terms } = entryOf(stores, child) ?? {};
  const merge = { ...mergeOf(stores.life, child, terms ?? {}), ...result };
  updateEntry(stores, child, { state: "answered", merge, fault });
}

/** Finishes or takes back one move, and says whether the branch has it. */
export async function settleStoredMove(move: Move, env: Environment): Promise<boolean> {
  return existsSync(move.top) && withCheckoutLock(move.top, () => settleMove(move, env));
}

function finish(stores: Stores, parts: Part[], hasMoved: boolean): void {
  const { life, database } = stores;
  for (const { move, change, merge } of parts) {
    database.write("DELETE FROM moves WHERE child = ?", merge.child);
    const child = life.store.child(merge.child);
    if (child && hasMoved) {
      const { base, head, tree } = change;
      addCommit(stores, { merge, run: entryOf(stores, child.id)?.run ?? child.run });
      updateWorktree(stores, child.id, { landed: { base, head, tree }, follows: move.branch });
      if (entryOf(stores, child.id)?.state === "queued") answerEntry(stores, child.id, merge);
      else recordMerge(stores, merge);
    }
    life.changes.announce(`state:${merge.child}`);
  }
}

/** This is not the checkout's path, which names the lock of a worktree. */
export function withCheckoutLock<Value>(top: string, use: () => Promise<Value>): Promise<Value> {
  return exclusively(`${top}/.git/index`, use);
}
