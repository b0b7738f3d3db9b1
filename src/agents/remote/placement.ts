import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client, WorkflowHandle, WorkflowStartOptions } from "@temporalio/client";
import { messageOf, type RunContext, runFailure } from "../../lifecycle/index.js";
import { type Order, type Placement, WORKFLOW } from "./protocol.js";
import { leaseClient, temporalSettings } from "./temporal.js";

const START_LIMIT = 15_000;
const WITHDRAW_LIMIT = 1000;
const RETRY_PAUSE = 500;
/** How long the worker that has a child's session is waited for. */
const OWN_WORKER_LIMIT = 6000;
const START_ATTEMPTS = 10;
/** gRPC's codes. */
const [NOT_FOUND, RESOURCE_EXHAUSTED, UNAVAILABLE] = [5, 8, 14];

export interface Placed extends Placement {
  key: string;
  /** Resolves when Temporal says that the session is over, as it does for a worker that has gone silent. */
  lost: Promise<void>;
}

/** Has Temporal find a worker with a free slot: `preferred` if it can, else any of the queue. Has no time limit. */
export async function place(context: RunContext, queue: string, preferred: string | undefined): Promise<Placed> {
  const settings = temporalSettings(context.env);
  const { client, release } = leaseClient(settings);
  context.scope.defer(release);
  const stopWaiting = context.waitOn({ on: "slot" });
  try {
    // An order that ends unplaced has started nothing, so it is safe to give again.
    for (let worker = preferred; ; worker = undefined) {
      const placed = await order(context, client, queue, { key: randomBytes(32).toString("hex"), worker });
      if (placed) return placed;
    }
  } catch (error) {
    context.scope.signal.throwIfAborted();
    const cause = error instanceof Error && error.cause ? error.cause : error;
    const why = /DEADLINE_EXCEEDED|UNAVAILABLE/.test(messageOf(cause)) ? "it does not answer." : messageOf(cause);
    const message = `Cannot reach Temporal at ${settings.connection.address}: ${why}`;
    throw runFailure("launch", message, "Start it, or set TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE.");
  } finally {
    stopWaiting();
  }
}

async function order(context: RunContext, client: Client, queue: string, given: Order): Promise<Placed | undefined> {
  const { id, run } = context.child;
  const workflowId = `brood-${id}-${run}-${randomBytes(4).toString("hex")}`;
  const following = new AbortController();
  let placement: Placement | undefined;
  context.scope.signal.throwIfAborted();
  const started = begin(client, { workflowId, taskQueue: queue, args: [given] }, context.scope.signal);
  // An order that cannot be withdrawn costs a worker a few seconds, in which nobody connects.
  const terminate = (handle: WorkflowHandle) =>
    client.withDeadline(Date.now() + WITHDRAW_LIMIT, () => handle.terminate());
  const withdraw = () => Promise.allSettled([started.then(terminate)]);
  context.scope.defer(() => {
    following.abort();
    return placement ? undefined : Promise.race([withdraw(), sleep(WITHDRAW_LIMIT, undefined, { ref: false })]);
  });
  await started;

  const placements = follow(client, workflowId, following.signal);
  const disarm =
    given.worker === undefined ? undefined : context.clock.after(OWN_WORKER_LIMIT, () => following.abort());
  placement = (await placements.next()).value ?? undefined;
  disarm?.();
  context.scope.signal.throwIfAborted();
  if (placement) return { ...placement, key: given.key, lost: placements.next().then(() => undefined) };
  await withdraw();
  return undefined;
}

/** Tries for a few seconds, which outlasts a server that is busy or restarting. */
async function begin(client: Client, workflow: WorkflowStartOptions, signal: AbortSignal): Promise<WorkflowHandle> {
  const options = { ...workflow, workflowTaskTimeout: "5s", workflowIdConflictPolicy: "USE_EXISTING" } as const;
  for (let attempt = 1; ; attempt++) {
    try {
      return await client.withDeadline(Date.now() + START_LIMIT, () => client.workflow.start(WORKFLOW, options));
    } catch (error) {
      const { code = 0 } = ((error as Error).cause ?? {}) as { code?: number };
      if (attempt === START_ATTEMPTS || ![RESOURCE_EXHAUSTED, UNAVAILABLE].includes(code)) throw error;
      await sleep(RETRY_PAUSE, undefined, { signal });
    }
  }
}

/**
 * Yields the placement, and ends when the session does or the signal aborts. It reads the history, which the server
 * writes by itself: a workflow's result would need a worker, and the only one may be the one that is lost.
 */
async function* follow(client: Client, workflowId: string, signal: AbortSignal): AsyncGenerator<Placement, void> {
  const request = { namespace: client.options.namespace, execution: { workflowId }, waitNewEvent: true };
  let nextPageToken: Uint8Array | undefined;
  let placed = false;
  while (!signal.aborted) {
    // The SDK never takes its listener off a signal, so each poll has its own.
    const poll = AbortSignal.any([signal]);
    try {
      const page = await client.withAbortSignal(poll, () =>
        client.workflowService.getWorkflowExecutionHistory({ ...request, nextPageToken }),
      );
      for (const event of page.history?.events ?? []) {
        const failed = event.activityTaskTimedOutEventAttributes || event.activityTaskFailedEventAttributes;
        if (failed || event.activityTaskCompletedEventAttributes) return;
        const data = event.workflowExecutionSignaledEventAttributes?.input?.payloads?.[0]?.data;
        if (!data || placed) continue;
        placed = true;
        yield JSON.parse(Buffer.from(data).toString());
      }
      if (page.nextPageToken.length === 0) return;
      nextPageToken = page.nextPageToken;
    } catch (error) {
      if ((error as { code?: number }).code === NOT_FOUND) return;
      // The server is restarting. A page token may not outlive that.
      nextPageToken = undefined;
      if (!signal.aborted) await sleep(RETRY_PAUSE);
    }
  }
}
