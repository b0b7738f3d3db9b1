import { type Core, perSupervisor } from "../../features/feature.js";
import { type Environment, messageOf } from "../../lifecycle/index.js";
import { requireWorktree } from "../../worktrees/index.js";
import { landBatch } from "./batch.js";
import type { Candidate, Terms, Verdict } from "./candidate.js";
import { giveVerdict } from "./verdict.js";

/** A merge can take this long to reach a point where it can stop. */
export const STOP_LIMIT = 120_000;

/** What one line is doing, for a person who waits. */
export interface LineProgress {
  branch: string;
  /** The children that have no verdict yet. */
  children: string[];
  /** How many of them are in the check that is running. For 0, that is of the branch alone. */
  checking?: number;
}

interface Line {
  candidates: Candidate[];
  checking?: number;
}

export const mergeQueue = perSupervisor((core) => new MergeQueue(core));

/** One line for each repository and branch, however many callers there are. Each lands one batch at a time. */
class MergeQueue {
  readonly #lines = new Map<string, Line>();
  readonly #draining = new Set<Promise<void>>();

  constructor(private readonly core: Core) {
    core.scope.defer(() => Promise.all(this.#draining), STOP_LIMIT);
  }

  get progress(): LineProgress[] {
    return [...this.#lines.values()].flatMap(({ candidates, checking }) => {
      const open = candidates.filter(({ isSettled }) => !isSettled);
      return open[0] ? { branch: open[0].terms.branch, children: open.map(({ child }) => child), checking } : [];
    });
  }

  get isBusy(): boolean {
    return this.#lines.size > 0;
  }

  /** All that is submitted in one step goes into one batch. */
  submit(child: string, terms: Terms, env: Environment, fromRun: boolean): Candidate {
    const { life } = this.core;
    const author = life.child(child);
    const { repository } = requireWorktree(life, author);
    let resolve = (_: Verdict): void => undefined;
    const candidate: Candidate = {
      ...{ child, author, terms, env, fromRun, isSettled: false },
      verdict: new Promise((given) => {
        resolve = given;
      }),
      settle(verdict) {
        candidate.isSettled = true;
        resolve(verdict);
        life.changes.announce("tree");
      },
    };
    const key = JSON.stringify([repository, terms.branch, terms.dryRun]);
    const line = this.#lines.get(key) ?? this.#open(key);
    line.candidates.push(candidate);
    life.changes.announce("tree");
    return candidate;
  }

  /** Takes a child's work out of every line, unless the branch is being moved to it. */
  withdraw(child: string, reason: string): void {
    for (const candidate of [...this.#lines.values()].flatMap(({ candidates }) => candidates)) {
      if (candidate.child === child && !candidate.landing)
        giveVerdict(this.core, candidate, { state: "refused", reason });
    }
  }

  #open(key: string): Line {
    const line: Line = { candidates: [] };
    this.#lines.set(key, line);
    const draining = this.#drain(key, line).finally(() => this.#draining.delete(draining));
    this.#draining.add(draining);
    return line;
  }

  async #drain(key: string, line: Line): Promise<void> {
    const { life, database, scope } = this.core;
    const showCheck = (checking: number | undefined): void => {
      line.checking = checking;
      life.changes.announce("tree");
    };
    await Promise.allSettled([database.saved()]);
    for (let first = line.candidates[0]; first; first = line.candidates[0]) {
      const batch = line.candidates.filter(({ terms }) => terms.check === first.terms.check);
      await landBatch(this.core, batch, showCheck).catch((error: unknown) => {
        const reason = scope.signal.aborted ? "the supervisor was stopped; merge it again" : messageOf(error);
        for (const candidate of batch) giveVerdict(this.core, candidate, { state: "refused", reason });
      });
      line.candidates = line.candidates.filter(({ isSettled }) => !isSettled);
    }
    this.#lines.delete(key);
    life.changes.announce("tree");
  }
}
