import { type Core, perSupervisor } from "../../features/feature.js";
import { messageOf, type Run, within } from "../../lifecycle/index.js";
import { exclusively } from "../../system/mutex.js";
import { worktreeOf } from "../../worktrees/index.js";
import { attemptOf, STOP_LIMIT } from "../attempts.js";
import { type BatchWatcher, landBatch } from "./batch.js";
import { openBranch, trialBranch } from "./branch.js";
import type { Candidate } from "./candidate.js";
import { type Entry, entryOf, openEntries, queuedChange, readyEntries, updateEntry } from "./entries.js";
import { answerEntry } from "./moves.js";

/** What one line is doing, for a person who waits. */
export interface LineProgress {
  branch: string;
  /** The children that have no answer yet. */
  children: string[];
  /** How many of them are in the check that is running. For 0, that is of the branch alone. */
  checking?: number;
}

/** A line whose batches are being landed. */
interface BusyLine {
  checking?: number;
  /** The group of the batch that is under way, and how that batch is given up, while it may be. */
  group?: string;
  giveWay?: () => void;
}

const HAND_OVER_LIMIT = 15_000;

export const mergeQueue = perSupervisor((core) => new MergeQueue(core));

/** Works off the queue's table, one batch at a time for each repository and branch, however many callers there are. */
class MergeQueue {
  readonly #lines = new Map<string, BusyLine>();
  readonly #working = new Set<Promise<unknown>>();
  #handOver: Promise<unknown> | undefined;

  constructor(private readonly core: Core) {
    core.scope.defer(() => Promise.allSettled(this.#working), STOP_LIMIT);
  }

  get progress(): LineProgress[] {
    const lines = new Map<string, LineProgress>();
    for (const { line, child, terms } of openEntries(this.core)) {
      const { checking } = this.#lines.get(line) ?? {};
      if (!lines.has(line)) lines.set(line, { branch: terms.branch, children: [], checking });
      lines.get(line)?.children.push(child);
    }
    return [...lines.values()];
  }

  get isBusy(): boolean {
    return this.#working.size > 0;
  }

  /** Says that an entry has changed, so that its line may have a batch. */
  wake({ line }: Entry): void {
    if (!this.#lines.has(line)) void Promise.allSettled([this.#track(this.#drain(line))]);
  }

  /**
   * Says that a task has joined the queue. If it is the last of its job, the job would end on two checks in a row. So the
   * one that is running is given up, and one check serves both batches.
   */
  join(entry: Entry): void {
    const { life } = this.core;
    const { group, giveWay } = this.#lines.get(entry.line) ?? {};
    const isAtWork = ({ slot, child, row }: Run): boolean =>
      slot.tree === group && !row.outcome && !queuedChange(this.core, child.id);
    if (giveWay && group && life.child(entry.child).spec.group?.id === group && ![...life.live.values()].some(isAtWork))
      giveWay();
    this.wake(entry);
  }

  /** Answers the candidates as a merge would, and changes nothing. */
  tryOut(candidates: Candidate[]): Promise<void> {
    const tryAll = async (): Promise<void> => {
      const left = (): Candidate[] => candidates.filter(({ isOpen }) => isOpen());
      const unwatched = { showCheck: () => undefined, offerToGiveWay: () => undefined };
      while (left().length > 0) await this.#land(batchOf(left()), trialBranch, unwatched);
    };
    return this.#track(tryAll());
  }

  /** Does other work on a line's branch, while none of its batches is being landed. */
  between<Value>(line: string, work: () => Promise<Value>): Promise<Value> {
    return this.#track(exclusively(line, work));
  }

  async #drain(line: string): Promise<void> {
    const { core } = this;
    const state: BusyLine = {};
    const watcher: BatchWatcher = {
      showCheck(checking) {
        state.checking = checking;
        core.life.changes.announce("tree");
      },
      offerToGiveWay(giveWay) {
        state.giveWay = giveWay;
      },
    };
    this.#lines.set(line, state);
    try {
      for (;;) {
        await core.database.saved();
        if (core.life.withoutEnvironment.size > 0) await this.#environmentsAreBack();
        const entries = readyEntries(core, line);
        if (entries.length === 0) return;
        const batch = batchOf(entries.flatMap((entry) => this.#candidateOf(entry)));
        state.group = batch[0]?.author.spec.group?.id;

        await exclusively(line, () => this.#land(batch, openBranch, watcher));
      }
    } finally {
      this.#lines.delete(line);
    }
  }

  /** After a kill, the daemon may have another job's environment. Each job's own is on its way, unless the machine was off. */
  #environmentsAreBack(): Promise<unknown> {
    const { life, scope } = this.core;
    const areBack = (): true | undefined => ![...life.withoutEnvironment].some(({ row }) => row.restarter) || undefined;
    const waiting = scope.nest();
    this.#handOver ??= within(
      life.clock,
      HAND_OVER_LIMIT,
      life.changes.until("tree", areBack, waiting.signal).catch(() => undefined),
    );
    return this.#handOver.finally(() => waiting.release());
  }

  async #land(batch: Candidate[], open: typeof openBranch, watcher: BatchWatcher): Promise<void> {
    try {
      if (batch[0]) watcher.givenUp = await landBatch(this.core, await open(this.core, batch[0]), batch, watcher);
    } catch (error) {
      const reason = this.core.scope.signal.aborted ? "the supervisor was stopped; merge it again" : messageOf(error);
      for (const { answer } of batch) answer({ state: "refused", reason });
    }
  }

  #candidateOf({ child, position, terms, change }: Entry): Candidate[] {
    const { core } = this;
    const isQueued = (): boolean => {
      const now = entryOf(core, child);
      return now?.position === position && now.state === "queued";
    };
    const answer: Candidate["answer"] = (result, fault) => void (isQueued() && answerEntry(core, child, result, fault));
    const isOpen = (): boolean => {
      if (!worktreeOf(core, child)?.stage) answer({ state: "refused", reason: "its work was discarded" });
      return isQueued();
    };
    const env = core.life.live.get(child)?.env ?? attemptOf(core, child)?.env ?? process.env;
    const worktree = worktreeOf(core, child);
    const noteFlake: Candidate["noteFlake"] = (flake) => void (isQueued() && updateEntry(core, child, { flake }));
    if (worktree && change)
      return [{ author: core.life.child(child), worktree, terms, change, env, isOpen, answer, noteFlake }];
    answer({ state: "refused", reason: "its record is damaged" });
    return [];
  }

  #track<Value>(work: Promise<Value>): Promise<Value> {
    this.#working.add(work);
    return work.finally(() => {
      this.#working.delete(work);
      this.core.life.changes.announce("tree");
    });
  }
}

/** The first candidate, and all that have its repository, its branch and its check. */
function batchOf(candidates: Candidate[]): Candidate[] {
  const keyOf = ({ worktree, terms }: Candidate): string =>
    JSON.stringify([worktree.repository, terms.branch, terms.check?.trim() || null, terms.folder]);
  const [key] = candidates.slice(0, 1).map(keyOf);
  return candidates.filter((candidate) => keyOf(candidate) === key);
}
