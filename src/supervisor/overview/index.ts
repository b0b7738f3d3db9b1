import { z } from "zod";
import { lastRun } from "../../features/children.js";
import type { Request } from "../../features/events/index.js";
import { type Core, id } from "../../features/feature.js";
import { openRequests } from "../../features/requests/index.js";
import { recordsOf, type Status, statusOf } from "../../jobs/index.js";
import { askedTerms, type LineProgress, mergeQueue, shownVerdicts } from "../../landing/index.js";
import { type Child, type ChildRow, isLive, type Report } from "../../lifecycle/index.js";
import type { Verdict } from "../../records.js";
import { matchingChildren } from "../../store/matching-children.js";
import { worktreeOwners } from "../../worktrees/index.js";
import { method } from "../call.js";
import { view } from "../child-record.js";
import { journalOf } from "./journal.js";

export interface Overview {
  /** Every live child, and each ended one that has changed. At first, those that may need a person. */
  standings: Standing[];
  /** The children that have been pruned. */
  gone: string[];
  requests: Request[];
  queue: LineProgress[];
  revision: number;
}

const HISTORY_PAGE = 1000;
const RECENT_MS = 7 * 86_400_000;

/**
 * Tells a page how every child stands. With `after`, it tells only what has changed since that revision, once something
 * has, however long the history is. `also` is told of in any case.
 */
export const overview = method({
  input: z.strictObject({ after: z.number().optional(), also: id.optional() }),
  access: { only: "person", act: "reads the overview" },
  route: "read",
  async handle(call, { after, also }): Promise<Overview> {
    const { changes, live, store } = call.life;
    const journal = journalOf(call);
    journal.begin();
    await changes.until("tree", () => changes.revision !== after || undefined, call.signal);
    const changed = after === undefined ? mayNeedPerson(call) : journal.since(after);
    const ids = new Set([...changed, ...live.keys(), ...(also ? [also] : [])]);
    const rows = new Map<string, ChildRow>();
    // A set's loop also visits what is added during it.
    for (const each of ids) {
      const row = store.child(each);
      if (row) rows.set(each, row);
      // What a child spends or reports shows on those above it.
      for (const ancestor of row?.ancestors ?? []) ids.add(ancestor);
    }
    return {
      standings: standingsOf(call, rows),
      gone: changed.filter((each) => !rows.has(each)),
      requests: openRequests(call).all,
      queue: mergeQueue(call).progress,
      revision: changes.revision,
    };
  },
});

/** The ended children before that `position`, a page at a time, so that other callers get their turn. */
export const history = method({
  input: z.strictObject({ before: z.int().default(Number.MAX_SAFE_INTEGER) }),
  access: { only: "person", act: "reads the overview" },
  route: "read",
  handle(call, { before }): { standings: Standing[]; before?: number } {
    const sql = `SELECT id, rowid AS position FROM children WHERE rowid < ? ORDER BY rowid DESC LIMIT ${HISTORY_PAGE}`;
    const page = call.database.all<{ id: string; position: number }>(sql, before);
    const ended = page.filter(({ id }) => !call.life.live.has(id));
    const rows = new Map(ended.map(({ id }) => [id, call.life.child(id)]));
    return { standings: standingsOf(call, rows), before: page[HISTORY_PAGE - 1]?.position };
  },
});

/** Marks how these children ended as seen. Their work and their reports stay as they are. */
export const dismiss = method({
  input: z.strictObject({ ids: z.array(id) }),
  access: { only: "person", act: "dismisses a result" },
  route: "act",
  handle(call, { ids }): void {
    const ended = ids.map((each) => call.find(each)).filter((row) => !isLive(row.state));
    for (const run of ended.flatMap((child) => lastRun(call.life, child) ?? []))
      call.life.store.saveRun({ ...run, dismissed: true });
    journalOf(call).touch(ended.map((child) => child.id));
  },
});

/** The children that have failed lately, and those with a worktree. */
function mayNeedPerson(core: Core): string[] {
  const { life, database } = core;
  const failed = matchingChildren(database, { state: "failed", since: life.clock.now() - RECENT_MS });
  return [...failed.slice(-HISTORY_PAGE), ...worktreeOwners(core)];
}

declare module "../../lifecycle/store.js" {
  interface RunRow {
    /** A person has seen how it ended, and wants no reminder. */
    dismissed?: true;
  }
}

/** A child, with where its work stands. */
export interface Standing extends Status, Pick<Report, "review" | "merge"> {
  child: Child;
  /** A later child has a higher one. */
  position: number;
  /** The project of its job. */
  project?: string;
  verdicts: Verdict[];
  /** The branch and the check that were last asked for its work. */
  terms?: { branch: string; check?: string };
  /** What a follow-up changes lands on those terms, with no further word. */
  landsFollowUps: boolean;
  dismissed?: true;
}

type Placed = Pick<Standing, "position"> & { id: string; project: string | null };

function standingsOf(core: Core, rows: Map<string, ChildRow>): Standing[] {
  const sql = `SELECT children.id, children.rowid AS position, jobs.project FROM children
               LEFT JOIN job_tasks ON child = children.id LEFT JOIN jobs ON jobs.id = job_tasks.job
               WHERE children.id IN (SELECT value FROM json_each(?))`;
  return core.database.all<Placed>(sql, JSON.stringify([...rows.keys()])).map(({ id, position, project }) => {
    const row = rows.get(id) as ChildRow;
    const [run, asked, records] = [lastRun(core.life, row), askedTerms(row), recordsOf(core, row)];
    const { entry, verdicts } = records;
    return {
      ...statusOf(core, row, records),
      child: view(core, row),
      position,
      project: project ?? undefined,
      verdicts: shownVerdicts(verdicts).map(({ gate, state }) => ({ gate, state })),
      terms: entry?.terms ?? asked,
      landsFollowUps: asked !== undefined && entry?.dropped === undefined,
      review: run?.extras?.review,
      merge: run?.extras?.merge,
      dismissed: run?.dismissed,
    };
  });
}
