import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { Client } from "@temporalio/client";
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from "@temporalio/worker";
import { loadSettings } from "../../../config/settings.js";
import { BroodError, type Environment, messageOf, Scope, systemClock } from "../../../lifecycle/index.js";
import { builtFile } from "../../../package.js";
import { withoutAgentVariables } from "../../../system/environment.js";
import { openProcesses } from "../../../system/processes.js";
import { Pool } from "../../acp/process-pool.js";
import type { ToolServer } from "../../tool-server.js";
import { SessionListener } from "../channel.js";
import { HEARTBEAT_LIMIT, type Order, type Placement, queueOf } from "../protocol.js";
import { leaseClient, temporalSettings } from "../temporal.js";
import type { WorkerResources } from "./serve-session.js";
import { HEARTBEAT_EVERY, WorkerSessions } from "./sessions.js";
import { claimWorkspace } from "./workspace.js";

interface WorkerConfig {
  home: string;
  cwd: string;
  env: Environment;
  queue: string;
  concurrency: number;
  /** Where supervisors reach it: the address that it listens on, and the name that they are given for it. */
  listen: { host: string; port: number; advertise: string };
  say(line: string): void;
  openToolServer(): Promise<ToolServer>;
}

interface RunningWorker {
  /** Takes no more children, and lets those that it has finish. */
  drain(): void;
  /** Ends those too. Their runs are `interrupted`. */
  abandon(): void;
  /** Resolves when it has drained and released everything. */
  done: Promise<void>;
}

export async function startWorker(config: WorkerConfig): Promise<RunningWorker> {
  const scope = new Scope(systemClock, config.say);
  try {
    const running = await start(config, scope);
    return { ...running, done: running.done.finally(() => scope.release()) };
  } catch (error) {
    await scope.release();
    throw error;
  }
}

async function start(
  { home, cwd, queue, concurrency, listen, say, ...config }: WorkerConfig,
  scope: Scope,
): Promise<RunningWorker> {
  const temporal = temporalSettings(config.env);
  // With Temporal's credentials an agent could give orders to every worker.
  const env = Object.fromEntries(
    Object.entries(withoutAgentVariables(config.env)).filter(([name]) => !name.startsWith("TEMPORAL_")),
  );
  loadSettings({ home, cwd, env });
  const { folder, id, unlock } = claimWorkspace(home);
  scope.defer(unlock);
  const processes = await openProcesses(join(folder, "processes"));
  scope.defer(() => processes.close());
  const toolServer = await config.openToolServer();
  scope.defer(() => toolServer.close());
  const resources: WorkerResources = { home, cwd, env, folder, processes, pool: new Pool(systemClock), toolServer };

  const listener = new SessionListener();
  await once(listener.server.listen(listen.port, listen.host), "listening").catch((error: unknown) => {
    throw new BroodError("usage", `Cannot listen on ${listen.host}:${listen.port}: ${messageOf(error)}`);
  });
  scope.defer(() => void listener.server.close());
  const placement: Placement = {
    worker: id,
    host: listen.advertise,
    port: (listener.server.address() as AddressInfo).port,
  };

  Runtime.install({
    logger: new DefaultLogger("ERROR"),
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: "ERROR" } } },
  });
  const connection = await NativeConnection.connect(temporal.connection).catch((error: unknown) => {
    const where = `${temporal.connection.address}: ${/message: "(.*?)"/.exec(messageOf(error))?.[1] ?? messageOf(error)}`;
    throw new BroodError("unavailable", `Cannot reach Temporal at ${where}. Start it, or set TEMPORAL_ADDRESS.`);
  });
  scope.defer(() => connection.close());
  const { client, release } = leaseClient(temporal);
  scope.defer(release);

  const sessions = new WorkerSessions(resources, listener, client, placement, concurrency);
  scope.defer(onTemporalLost(client, () => sessions.abandon()));

  const fixed = (numSlots: number) => ({ type: "fixed-size", numSlots }) as const;
  const common = {
    connection,
    namespace: temporal.namespace,
    activities: { serveSession: (order: Order) => sessions.serve(order) },
    maxHeartbeatThrottleInterval: HEARTBEAT_EVERY,
    shutdownGraceTime: "20 days",
  } satisfies Partial<WorkerOptions>;
  const workers = [
    await Worker.create({
      ...common,
      taskQueue: queue,
      workflowsPath: builtFile("agents/remote/worker/workflow.js"),
      // A cached workflow's next task would wait for this worker, even if it were frozen.
      maxCachedWorkflows: 0,
      tuner: {
        activityTaskSlotSupplier: sessions.capacity.supplier,
        workflowTaskSlotSupplier: fixed(20),
        localActivityTaskSlotSupplier: fixed(1),
        nexusTaskSlotSupplier: fixed(1),
      },
    }),
    await Worker.create({ ...common, taskQueue: queueOf(queue, id) }),
  ];
  say(
    `Working for the queue ${queue}, ${concurrency} at a time. Supervisors reach it at ${placement.host}:${placement.port}.`,
  );
  return {
    abandon: () => sessions.abandon(),
    drain() {
      for (const worker of workers) if (worker.getState() === "RUNNING") worker.shutdown();
    },
    done: Promise.all(workers.map((worker) => worker.run())).then(() => undefined),
  };
}

/** The SDK keeps quiet about heartbeats that fail, so the worker asks the server itself whether it is still heard. */
function onTemporalLost(client: Client, act: () => void): () => void {
  let heardAt = performance.now();
  const asking = setInterval(() => {
    if (performance.now() - heardAt > HEARTBEAT_LIMIT) act();
    client
      .withDeadline(Date.now() + 5 * HEARTBEAT_EVERY, () => client.workflowService.getSystemInfo({}))
      .then(() => {
        heardAt = performance.now();
      })
      .catch(() => undefined);
  }, HEARTBEAT_EVERY);
  return () => clearInterval(asking);
}
