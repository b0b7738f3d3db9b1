interface Holder {
  readonly tree: string;
  /** It starts only while fewer than this many are working. */
  readonly limit: number;
  /** The most of its tree that may work at once. What exceeds `limit` is that tree's alone, and crowds out nobody. */
  readonly share?: number;
  /** Within a tree, the highest goes first, and any goes before none. */
  readonly priority?: number;
}

/** The limit of one that needs no slot. */
export const UNLIMITED = Number.POSITIVE_INFINITY;

/** The priority of work that has begun, which is finished before any other is taken on. */
export const BEGUN = Number.POSITIVE_INFINITY;

/** Who may work at once. Trees take turns, so a large one does not starve the rest; within a tree, first come. */
export class Slots {
  readonly #working = new Set<Holder>();
  /** Those that work on the part of a share that exceeds the limit. */
  readonly #beyond = new Set<Holder>();
  /** Those that have stepped aside, and have neither left nor come back. */
  readonly #aside = new Set<Holder>();
  readonly #queues = new Map<string, Map<Holder, () => void>>();

  /** Takes a slot now if it can. Otherwise `granted` is called when it has one, unless it has left by then. */
  request(holder: Holder, granted: () => void): boolean {
    if (holder.limit === UNLIMITED) return true;
    this.#aside.delete(holder);
    if (this.#working.has(holder) || this.#beyond.has(holder) || this.#take(holder)) return true;
    const queue = this.#queues.get(holder.tree) ?? new Map<Holder, () => void>();
    const [first = holder] = queue.keys();
    // A queue is searched only if its first has a priority.
    const goesFirst = holder.priority !== undefined && first.priority === undefined;
    this.#queues.set(holder.tree, goesFirst ? new Map([[holder, granted], ...queue]) : queue.set(holder, granted));
    return false;
  }

  /** Takes a slot even beyond the limit: a run that lent its slot to its children does not queue behind them. */
  reclaim(holder: Holder): void {
    if (holder.limit !== UNLIMITED && !this.#beyond.has(holder)) this.#working.add(holder);
  }

  /** Gives up a slot, or a place in the queue. */
  leave(holder: Holder): void {
    this.#dequeue(holder);
    if (this.#working.delete(holder) || this.#beyond.delete(holder) || this.#aside.delete(holder)) this.grant();
  }

  /** Gives up a slot, with work that is unfinished. While a tree has twice its share of such, it begins no more. */
  stepAside(holder: Holder): void {
    if (!this.#working.delete(holder) && !this.#beyond.delete(holder)) return;
    this.#aside.add(holder);
    this.grant();
  }

  /** Hands out the slots that are free. A tree that gets one goes to the back, where this loop meets it again. */
  grant(): void {
    for (const [tree, queue] of this.#queues) {
      const [holder] = this.nextInLine(tree, 1);
      const granted = holder && queue.get(holder);
      if (!granted || !this.#take(holder)) continue;
      this.#queues.delete(tree);
      this.#queues.set(tree, queue);
      this.#dequeue(holder);
      granted();
    }
  }

  /** The holders of a tree that are to get its next slots, in that order. */
  nextInLine(tree: string, count: number): Holder[] {
    const next: Holder[] = [];
    for (const holder of this.#queues.get(tree)?.keys() ?? []) {
      if (next.length === count && next[0]?.priority === undefined) break;
      const at = next.findLastIndex(({ priority = 0 }) => priority >= (holder.priority ?? 0)) + 1;
      if (at < count) next.splice(at, 0, holder);
      if (next.length > count) next.pop();
    }
    return next;
  }

  #take(holder: Holder): boolean {
    const { tree, limit, share } = holder;
    let slots = this.#working.size < limit ? this.#working : undefined;
    const inTree = (holders: Set<Holder>): number => [...holders].filter((other) => other.tree === tree).length;
    if (holder.priority !== BEGUN && inTree(this.#aside) >= 2 * (share ?? limit)) return false;
    if (share !== undefined) {
      if (inTree(this.#working) + inTree(this.#beyond) >= share) return false;
      if (inTree(this.#beyond) < share - limit) slots = this.#beyond;
    }
    slots?.add(holder);
    return slots !== undefined;
  }

  #dequeue(holder: Holder): void {
    const queue = this.#queues.get(holder.tree);
    if (queue?.delete(holder) && queue.size === 0) this.#queues.delete(holder.tree);
  }
}
