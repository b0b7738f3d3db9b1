// Runs in Temporal's sandbox. It only asks for one activity, which lasts as long as the session.
import { defineSignal, proxyActivities, setHandler, workflowInfo } from "@temporalio/workflow";
import { HEARTBEAT_LIMIT, type Order, PLACED, queueOf } from "../protocol.js";

export async function remoteSession(order: Order): Promise<void> {
  // The supervisor reads this signal from the history.
  setHandler(defineSignal(PLACED), () => undefined);
  const { serveSession } = proxyActivities<{ serveSession(order: Order): Promise<void> }>({
    taskQueue: queueOf(workflowInfo().taskQueue, order.worker),
    startToCloseTimeout: "365 days",
    heartbeatTimeout: HEARTBEAT_LIMIT,
    // A prompt whose outcome is unknown is never sent again.
    retry: { maximumAttempts: 1 },
  });
  await serveSession(order);
}
