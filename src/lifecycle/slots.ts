interface Holder {
  readonly tree: string;
  /** It starts only while fewer than this many are working. */
  readonly limit: number;
  /** The most of its tree that may work at once. What exceeds `limit` is that tree's alone, and crowds out nobody. */
  readonly share?: number;
  /** Within a tree whose holders have one, the highest goes first. */
  readonly priority?: number;
}

/** The limit of one that needs no slot. */
export const UNLIMITED = Number.POSITIVE_INFINITY;

/** Who may work at once. Trees take turns, so a large one does not starve the rest; within a tree, first come. */
export class Slots {
  readonly #working = new Set<Holder>();
  /** Those that work on the part of a share that exceeds the limit. */
  readonly #beyond = new Set<Holder>();
  readonly #queues = new Map<string, Map<Holder, () => void>>();

  /** Takes a slot now if it can. Otherwise `granted` is called when it has one, unless it has left by then. */
  request(holder: Holder, granted: () => void): boolean {
    if (holder.limit === UNLIMITED) return true;
    if (this.#working.has(holder) || this.#beyond.has(holder) || this.#take(holder)) return true;
    const queue = this.#queues.get(holder.tree) ?? new Map();
    this.#queues.set(holder.tree, queue.set(holder, granted));
    return false;
  }

  /** Takes a slot even beyond the limit: a run that lent its slot to its children does not queue behind them. */
  reclaim(holder: Holder): void {
    if (holder.limit !== UNLIMITED && !this.#beyond.has(holder)) this.#working.add(holder);
  }

  /** Gives up a slot, or a place in the queue. */
  leave(holder: Holder): void {
    this.#dequeue(holder);
    if (this.#working.delete(holder) || this.#beyond.delete(holder)) this.grant();
  }

  /** Hands out the slots that are free. A tree that gets one goes to the back, where this loop meets it again. */
  grant(): void {
    for (const [tree, queue] of this.#queues) {
      const first = nextIn(queue);
      if (!first || !this.#take(first[0])) continue;
      const [holder, granted] = first;
      this.#queues.delete(tree);
      this.#queues.set(tree, queue);
      this.#dequeue(holder);
      granted();
    }
  }

  #take(holder: Holder): boolean {
    const { tree, limit, share } = holder;
    let slots = this.#working.size < limit ? this.#working : undefined;
    if (share !== undefined) {
      const inTree = (holders: Set<Holder>): number => [...holders].filter((other) => other.tree === tree).length;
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

function nextIn(queue: Map<Holder, () => void>): [Holder, () => void] | undefined {
  let [next] = queue;
  if (next?.[0].priority === undefined) return next;
  for (const entry of queue) if ((entry[0].priority ?? 0) > (next[0].priority ?? 0)) next = entry;
  return next;
}
