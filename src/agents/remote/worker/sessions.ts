import { Context } from "@temporalio/activity";
import { ApplicationFailure, type Client } from "@temporalio/client";
import type { Door } from "../channel.js";
import { Peer } from "../peer.js";
import { type HomeSide, type Order, PLACED, type Placement } from "../protocol.js";
import { Room } from "./capacity.js";
import { serveSession, type Workshop } from "./serve-session.js";

export const HEARTBEAT_EVERY = 1000;

/** A worker's seats. Each is one Temporal activity, which lasts as long as its supervisor's connection. */
export class Seats {
  readonly room: Room;
  readonly #peers = new Set<Peer<HomeSide>>();

  constructor(
    private readonly workshop: Workshop,
    private readonly door: Door,
    private readonly client: Client,
    private readonly placement: Placement,
    concurrency: number,
  ) {
    this.room = new Room(concurrency);
  }

  async hold({ key, worker }: Order): Promise<void> {
    // A poll that was already out can bring an order too many. The supervisor then orders again.
    if (this.room.isFull) throw ApplicationFailure.nonRetryable("The worker is full.");
    const activity = Context.current();
    const place = this.room.enter(worker === undefined);
    const beating = setInterval(() => activity.heartbeat(), HEARTBEAT_EVERY);
    try {
      const arriving = this.door.expect(key);
      const workflow = this.client.workflow.getHandle(activity.info.workflowExecution?.workflowId ?? "");
      await workflow.signal(PLACED, this.placement);
      const socket = await arriving;
      if (!socket) return;
      const peer = new Peer<HomeSide>(socket);
      this.#peers.add(peer);
      activity.cancellationSignal.addEventListener("abort", () => peer.close());
      await serveSession(this.workshop, peer, place.lend).finally(() => this.#peers.delete(peer));
    } finally {
      clearInterval(beating);
      place.leave();
    }
  }

  /** Ends every agent. Their runs are `interrupted`. */
  abandon(): void {
    for (const peer of this.#peers) peer.close();
  }
}
