import { Context } from "@temporalio/activity";
import { ApplicationFailure, type Client } from "@temporalio/client";
import type { SessionListener } from "../channel.js";
import { Peer } from "../peer.js";
import { type Order, PLACED, type Placement, type SupervisorSide } from "../protocol.js";
import { Capacity } from "./capacity.js";
import { serveSession, type WorkerResources } from "./serve-session.js";

export const HEARTBEAT_EVERY = 1000;

/** A worker's sessions. Each is one Temporal activity, which lasts as long as its supervisor's connection. */
export class WorkerSessions {
  readonly capacity: Capacity;
  readonly #peers = new Set<Peer<SupervisorSide>>();

  constructor(
    private readonly resources: WorkerResources,
    private readonly listener: SessionListener,
    private readonly client: Client,
    private readonly placement: Placement,
    concurrency: number,
  ) {
    this.capacity = new Capacity(concurrency);
  }

  async serve({ key, worker }: Order): Promise<void> {
    // A poll that was already out can bring an order too many. The supervisor then orders again.
    if (this.capacity.isFull) throw ApplicationFailure.nonRetryable("The worker is full.");
    const activity = Context.current();
    const slot = this.capacity.enter(worker === undefined);
    const heartbeats = setInterval(() => activity.heartbeat(), HEARTBEAT_EVERY);
    try {
      const arriving = this.listener.expect(key);
      const workflow = this.client.workflow.getHandle(activity.info.workflowExecution?.workflowId ?? "");
      await workflow.signal(PLACED, this.placement);
      const socket = await arriving;
      if (!socket) return;
      const peer = new Peer<SupervisorSide>(socket);
      this.#peers.add(peer);
      activity.cancellationSignal.addEventListener("abort", () => peer.close());
      await serveSession(this.resources, peer, slot.markDelegated).finally(() => this.#peers.delete(peer));
    } finally {
      clearInterval(heartbeats);
      slot.leave();
    }
  }

  /** Ends every agent. Their runs are `interrupted`. */
  abandon(): void {
    for (const peer of this.#peers) peer.close();
  }
}
