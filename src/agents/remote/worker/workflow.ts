// Runs in Temporal's sandbox. It only asks for one activity, which lasts as long as the session.
// The names `broodSeat` and `holdSeat` are on the wire between releases, so they cannot be changed.
import { defineSignal, proxyActivities, setHandler, workflowInfo } from "@temporalio/workflow";
import { HEARTBEAT_LIMIT, type Order, PLACED, queueOf } from "../protocol.js";

export async function broodSeat(order: Order): Promise<void> {
  // The supervisor reads this signal from the history.
  setHandler(defineSignal(PLACED), () => undefined);
  const { holdSeat } = proxyActivities<{ holdSeat(order: Order): Promise<void> }>({
    taskQueue: queueOf(workflowInfo().taskQueue, order.worker),
    startToCloseTimeout: "365 days",
    heartbeatTimeout: HEARTBEAT_LIMIT,
    // A prompt whose outcome is unknown is never sent again.
    retry: { maximumAttempts: 1 },
  });
  await holdSeat(order);
}
