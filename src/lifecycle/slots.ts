interface Holder {
  readonly tree: string;
  /** It starts only while fewer than this many are working. */
  readonly limit: number;
}

/** Who may work at once. Trees take turns, so a large one does not starve the rest; within a tree, first come. */
export class Slots {
  readonly #working = new Set<Holder>();
  readonly #queues = new Map<string, Map<Holder, () => void>>();

  /** Takes a slot now if it can. Otherwise `granted` is called when it has one, unless it has left by then. */
  request(holder: Holder, granted: () => void): boolean {
    if (this.#working.has(holder) || this.#working.size < holder.limit) {
      this.#working.add(holder);
      return true;
    }
    const queue = this.#queues.get(holder.tree) ?? new Map();
    this.#queues.set(holder.tree, queue.set(holder, granted));
    return false;
  }

  /** Takes a slot even beyond the limit: a run that lent its slot to its children does not queue behind them. */
  reclaim(holder: Holder): void {
    this.#working.add(holder);
  }

  /** Gives up a slot, or a place in the queue. */
  leave(holder: Holder): void {
    this.#dequeue(holder);
    if (this.#working.delete(holder)) this.#grantNext();
  }

  #grantNext(): void {
    for (const [tree, queue] of this.#queues) {
      const [first] = queue;
      if (!first || this.#working.size >= first[0].limit) continue;
      const [holder, granted] = first;
      this.#queues.delete(tree);
      this.#queues.set(tree, queue);
      this.#dequeue(holder);
      this.#working.add(holder);
      granted();
      return;
    }
  }

  #dequeue(holder: Holder): void {
    const queue = this.#queues.get(holder.tree);
    if (queue?.delete(holder) && queue.size === 0) this.#queues.delete(holder.tree);
  }
}
