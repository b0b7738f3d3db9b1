import { EventEmitter, once } from "node:events";
import type { ActivitySlotInfo, CustomSlotSupplier } from "@temporalio/worker";

interface Slot {
  /** It came by the shared queue, and so holds a permit. */
  hasPermit: boolean;
  /** It has delegated, and no longer counts: parents could otherwise fill every worker and wait for ever. */
  delegated: boolean;
}

/** How many agents a worker runs at once. Temporal hands it an order of the shared queue only while a slot is free. */
export class Capacity {
  readonly #slots = new Set<Slot>();
  readonly #events = new EventEmitter().setMaxListeners(0);
  /** A permit is held from before a poll until its activity has ended. */
  #permits = 0;

  constructor(private readonly size: number) {}

  get isFull(): boolean {
    return this.#count(({ delegated }) => !delegated) >= this.size;
  }

  enter(hasPermit: boolean): { markDelegated(): void; leave(): void } {
    const slot: Slot = { hasPermit, delegated: false };
    this.#slots.add(slot);
    return {
      markDelegated: () => {
        slot.delegated = true;
        this.#events.emit("changed");
      },
      leave: () => {
        this.#slots.delete(slot);
        this.#events.emit("changed");
      },
    };
  }

  readonly supplier: CustomSlotSupplier<ActivitySlotInfo> = {
    type: "custom",
    reserveSlot: async (_, signal) => {
      while (this.#taken >= this.size) await once(this.#events, "changed", { signal });
      this.#permits++;
      return {};
    },
    // To say yes would let a workflow keep its activity on the same worker, past the queue.
    tryReserveSlot: () => null,
    markSlotUsed: () => undefined,
    releaseSlot: () => {
      this.#permits--;
      this.#events.emit("changed");
    },
  };

  get #taken(): number {
    const polling = this.#permits - this.#count(({ hasPermit }) => hasPermit);
    return polling + this.#count(({ delegated }) => !delegated);
  }

  #count(matches: (slot: Slot) => boolean): number {
    return [...this.#slots].filter(matches).length;
  }
}
