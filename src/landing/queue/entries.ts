// The merge queue's table. Each child has at most one entry, which is its latest attempt to land.
import { z } from "zod";
import { optionsOf } from "../../features/feature.js";
import type { Address, ChildRow } from "../../lifecycle/index.js";
import type { Flake, Merge } from "../../records.js";
import { prunedWithChild, type Stores } from "../../store/child-table.js";
import { asBytes, type Bytes, decode } from "../../store/decode.js";
import type { Value } from "../../store/sqlite.js";
import { type Change, worktreeOf } from "../../worktrees/index.js";

export const QUEUE_TABLE = `
  CREATE TABLE queue (
    position INTEGER PRIMARY KEY AUTOINCREMENT, child TEXT NOT NULL UNIQUE,
    line TEXT NOT NULL, state TEXT NOT NULL, body TEXT NOT NULL
  );
  CREATE INDEX queue_by_state ON queue (state, line);
  ${prunedWithChild("queue")}`;

/** Where and how a child's work is to land. */
export interface Terms {
  branch: string;
  /** The user named the branch, so it is made if it is missing. */
  named?: boolean;
  /** A shell command that must pass before the branch moves. A blank one means that none was wanted. */
  check?: string;
  /** Where the check runs, from the top. */
  folder?: string;
  /** The commit's subject. */
  message?: string;
  /** No git hook is to judge the work. */
  skipsHooks?: boolean;
}

export interface LandingOptions {
  /** The terms of `--merge`, on which each run of the child lands its work before it completes. */
  landing?: Terms;
}

export interface NewEntry {
  child: string;
  terms: Terms;
  /**
   * An entry is `asked` until its change has been read, and its line waits for that, so that one request makes one
   * batch. It is `judging` while one of the child's own gates runs, and then `queued`. The queue leaves it `answered`,
   * and the attempt makes it `closed` once all that follows is done. A closed entry keeps its terms for the next.
   */
  state: "asked" | "judging" | "queued" | "answered" | "closed";
  /** Of a request to merge: whose inbox asked, whether the author may mend, and whether its gates are overruled. */
  address?: Address;
  resolve?: boolean;
  force?: boolean;
  /** The tree that the person who asked was shown. */
  seen?: string;
  /** The author is mending, so its runs land the work until one of them completes. */
  isMending?: boolean;
  change?: Change;
  /** The answer. With a `fault`, the author could put it right. */
  merge?: Merge;
  fault?: string;
  flake?: Flake;
  /** Why the work was dropped. */
  dropped?: string;
  /** Of work that a rebuild took off the branch: the children that have to be back on it first. */
  after?: string[];
}

export interface Entry extends NewEntry {
  position: number;
  /** The child's current or last run when the entry was made. */
  run: number;
  /** The repository and the branch. The entries of one line land one batch at a time. */
  line: string;
}

const terms = z.object({ branch: z.string(), check: z.string().optional(), message: z.string().optional() });
const change = z.object({ base: z.string(), tree: z.string(), head: z.string() });
const SHAPE = z.object({ child: z.string(), line: z.string(), terms, change: change.optional() });

export function entryOf(stores: Stores, child: string): Entry | undefined {
  return select(stores, "child = ?", child)[0];
}

export function lineOf(repository: string | undefined, branch: string | undefined): string {
  return JSON.stringify([repository, branch]);
}

/** A person has dropped the child's work. It lands again only if a merge of it is asked for by name. */
export function isDropped(stores: Stores, child: string): boolean {
  return entryOf(stores, child)?.dropped !== undefined;
}

export function isOpen(entry: Entry | undefined): boolean {
  return entry !== undefined && entry.state !== "closed";
}

/** Whether a child has a live run, or its work is on its way to the branch. */
export function isAtWork(stores: Stores, child = ""): boolean {
  return stores.life.live.has(child) || isOpen(entryOf(stores, child));
}

/** In the order in which they were asked for. */
export function openEntries(stores: Stores): Entry[] {
  return select(stores, "state IN ('asked', 'judging', 'queued', 'answered')");
}

/** The next to land of a line. There are none while a request is still being read. */
export function readyEntries(stores: Stores, line: string): Entry[] {
  const isReading = select(stores, "state = 'asked' AND line = ? LIMIT 1", line).length > 0;
  return isReading ? [] : select(stores, "state = 'queued' AND line = ?", line);
}

/** The change that a child has in the queue, if it has one there. */
export function queuedChange(stores: Stores, child: string): Change | undefined {
  const entry = entryOf(stores, child);
  return entry?.state === "queued" || entry?.state === "answered" ? entry.change : undefined;
}

export function askedTerms(child: Pick<ChildRow, "spec">): Terms | undefined {
  return optionsOf<LandingOptions>(child).landing;
}

/** The terms that were last asked for a child's work. Every later attempt uses them. */
export function termsOf(stores: Stores, child: string): Terms | undefined {
  return entryOf(stores, child)?.terms ?? askedTerms(stores.life.child(child));
}

/** Puts an entry at the back of its line, in place of any that the child had. */
export function openEntry(stores: Stores, entry: NewEntry): Entry {
  const { child, state } = entry;
  const line = lineOf(worktreeOf(stores, child)?.repository, entry.terms.branch);
  const sql = "REPLACE INTO queue (child, line, state, body) VALUES (?, ?, ?, ?)";
  stores.database.write(sql, child, line, state, JSON.stringify({ run: stores.life.child(child).run, ...entry, line }));
  stores.life.changes.announce("tree");
  return entryOf(stores, child) as Entry;
}

export function updateEntry(stores: Stores, child: string, changes: Partial<NewEntry>): void {
  const entry = entryOf(stores, child);
  if (!entry) return;
  const next = { ...entry, ...changes };
  const sql = "UPDATE queue SET state = ?, body = ? WHERE child = ?";
  stores.database.write(sql, next.state, JSON.stringify(next), child);
  // A waiter that is woken while a run is being published would read its report half made.
  if (changes.state) stores.life.changes.announce(`state:${child}`, "tree");
}

export function forgetEntry({ database }: Stores, child: string): void {
  database.write("DELETE FROM queue WHERE child = ?", child);
}

/** An entry that is damaged counts as missing. */
function select({ database }: Stores, where: string, ...values: Value[]): Entry[] {
  const sql = `SELECT position, ${asBytes("body")} FROM queue WHERE ${where}`;
  const rows = database.all<{ position: number; body: Bytes }>(sql, ...values);
  const entries = rows.flatMap(({ position, body }) => {
    const entry = decode<Entry>(body, SHAPE);
    return entry ? { ...entry, position } : [];
  });
  return entries.sort((a, b) => a.position - b.position);
}
