import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { Context } from "@temporalio/activity";
import { ApplicationFailure, type Client } from "@temporalio/client";
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from "@temporalio/worker";
import { findHome } from "../../../config/home.js";
import { HomeInUse, lockHome } from "../../../config/home-lock.js";
import { loadSettings } from "../../../config/settings.js";
import { BroodError, messageOf, Scope, systemClock } from "../../../lifecycle/index.js";
import { builtFile } from "../../../package.js";
import { withoutAgentVariables } from "../../../system/environment.js";
import { openProcesses } from "../../../system/processes.js";
import { Pool } from "../../acp/process-pool.js";
import type { ToolServer } from "../../tool-server.js";
import { SessionListener } from "../channel.js";
import { Peer } from "../peer.js";
import { HEARTBEAT_LIMIT, type Order, PLACED, type Placement, queueOf, type SupervisorSide } from "../protocol.js";
import { leaseClient, temporalSettings } from "../temporal.js";
import { Capacity } from "./capacity.js";
import { HostedSession, type WorkerResources } from "./serve-session.js";

interface WorkerConfig {
  queue: string;
  concurrency: number;
  /** Where supervisors reach it: the address that it listens on, and the name that they are given for it. */
  listen: { host: string; port: number; advertise: string };
  say(line: string): void;
  openToolServer(): Promise<ToolServer>;
}

const HEARTBEAT_EVERY = 1000;
const DRAINING = "Draining: its children finish, and it takes no more. Another signal ends them.";

/** Resolves when a signal has drained the worker, and it has released everything. */
export async function work(config: WorkerConfig): Promise<void> {
  const scope = new Scope(systemClock, config.say);
  await run(config, scope).finally(() => scope.release());
}

async function run({ queue, concurrency, listen, say, openToolServer }: WorkerConfig, scope: Scope): Promise<void> {
  const [home, cwd] = [findHome(process.env), process.cwd()];
  const temporal = temporalSettings(process.env);
  // With Temporal's credentials an agent could give orders to every worker.
  const variables = Object.entries(withoutAgentVariables(process.env));
  const env = Object.fromEntries(variables.filter(([name]) => !name.startsWith("TEMPORAL_")));
  loadSettings({ home, cwd, env });
  const { folder, id, unlock } = claimWorkspace(home);
  scope.defer(unlock);
  const processes = await openProcesses(join(folder, "processes"));
  scope.defer(() => processes.close());
  const toolServer = await openToolServer();
  scope.defer(() => toolServer.close());
  const resources: WorkerResources = { home, cwd, env, folder, processes, pool: new Pool(systemClock), toolServer };

  const listener = new SessionListener();
  await once(listener.server.listen(listen.port, listen.host), "listening").catch((error: unknown) => {
    throw new BroodError("usage", `Cannot listen on ${listen.host}:${listen.port}: ${messageOf(error)}`);
  });
  scope.defer(() => void listener.server.close());
  const { port } = listener.server.address() as AddressInfo;
  const placement: Placement = { worker: id, host: listen.advertise, port };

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

  const capacity = new Capacity(concurrency);
  const peers = new Set<Peer<SupervisorSide>>();
  /** Ends every agent. Their runs are `interrupted`. */
  const abandon = (): void => {
    for (const peer of peers) peer.close();
  };
  scope.defer(onTemporalLost(client, abandon));

  /** Each session is one Temporal activity, which lasts as long as its supervisor's connection. */
  async function serveSession({ key, worker }: Order): Promise<void> {
    // A poll that was already out can bring an order too many. The supervisor then orders again.
    if (capacity.isFull) throw ApplicationFailure.nonRetryable("The worker is full.");
    const activity = Context.current();
    const slot = capacity.enter(worker === undefined);
    const heartbeats = setInterval(() => activity.heartbeat(), HEARTBEAT_EVERY);
    try {
      const arriving = listener.expect(key);
      await client.workflow.getHandle(activity.info.workflowExecution?.workflowId ?? "").signal(PLACED, placement);
      const socket = await arriving;
      if (!socket) return;
      const peer = new Peer<SupervisorSide>(socket);
      peers.add(peer);
      activity.cancellationSignal.addEventListener("abort", () => peer.close());
      await new HostedSession(resources, peer, slot.markDelegated).serve().finally(() => peers.delete(peer));
    } finally {
      clearInterval(heartbeats);
      slot.leave();
    }
  }

  const fixed = (numSlots: number) => ({ type: "fixed-size", numSlots }) as const;
  const common = {
    connection,
    namespace: temporal.namespace,
    activities: { serveSession },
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
        activityTaskSlotSupplier: capacity.supplier,
        workflowTaskSlotSupplier: fixed(20),
        localActivityTaskSlotSupplier: fixed(1),
        nexusTaskSlotSupplier: fixed(1),
      },
    }),
    await Worker.create({ ...common, taskQueue: queueOf(queue, id) }),
  ];
  say(`Working for the queue ${queue}, ${concurrency} at a time. Supervisors reach it at ${placement.host}:${port}.`);
  stopOnSignals(workers, abandon, say);
  await Promise.all(workers.map((worker) => worker.run()));
}

/** The first signal drains the workers, and a later one abandons their children. */
function stopOnSignals(workers: Worker[], abandon: () => void, say: WorkerConfig["say"]): void {
  let draining = false;
  const onSignal = (): void => {
    say(draining ? "Ending its children." : DRAINING);
    if (draining) abandon();
    else for (const worker of workers) if (worker.getState() === "RUNNING") worker.shutdown();
    draining = true;
  };
  process.on("SIGTERM", onSignal).on("SIGINT", onSignal);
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

/**
 * The first of the home's worker folders that no other worker has, and the id that goes with it. So a worker that is
 * started again is the same worker, with the same sessions.
 */
function claimWorkspace(home: string): { folder: string; id: string; unlock(): void } {
  for (let number = 1; ; number++) {
    const folder = join(home, "workers", String(number));
    try {
      const unlock = lockHome(folder, home);
      const file = join(folder, "id");
      if (!existsSync(file)) writeFileSync(file, randomUUID());
      return { folder: realpathSync.native(folder), id: readFileSync(file, "utf8"), unlock };
    } catch (error) {
      if (!(error instanceof HomeInUse)) throw error;
    }
  }
}
