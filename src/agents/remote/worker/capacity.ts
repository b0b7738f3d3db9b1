import { EventEmitter, once } from "node:events";
import type { ActivitySlotInfo, CustomSlotSupplier } from "@temporalio/worker";

interface Occupant {
  /** It came by the shared queue, and so holds a permit. */
  permitted: boolean;
  /** It has delegated, and no longer counts: parents could otherwise fill every worker and wait for ever. */
  lent: boolean;
}

/** How many agents a worker runs at once. Temporal hands it an order of the shared queue only while there is room. */
export class Room {
  readonly #occupants = new Set<Occupant>();
  readonly #events = new EventEmitter().setMaxListeners(0);
  /** A permit is held from before a poll until its activity has ended. */
  #permits = 0;

  constructor(private readonly size: number) {}

  get isFull(): boolean {
    return this.#count(({ lent }) => !lent) >= this.size;
  }

  enter(permitted: boolean): { lend(): void; leave(): void } {
    const occupant: Occupant = { permitted, lent: false };
    this.#occupants.add(occupant);
    return {
      lend: () => {
        occupant.lent = true;
        this.#events.emit("changed");
      },
      leave: () => {
        this.#occupants.delete(occupant);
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
    const polling = this.#permits - this.#count(({ permitted }) => permitted);
    return polling + this.#count(({ lent }) => !lent);
  }

  #count(matches: (occupant: Occupant) => boolean): number {
    return [...this.#occupants].filter(matches).length;
  }
}
