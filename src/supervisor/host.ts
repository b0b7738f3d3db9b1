import { join, resolve } from "node:path";
import type { AgentPool } from "../agents/acp/lease-session.js";
import { Pool } from "../agents/acp/process-pool.js";
import type { ToolServer } from "../agents/tool-server.js";
import { lockHome } from "../config/home-lock.js";
import { privateFile } from "../config/home-permissions.js";
import { loadSettings } from "../config/settings.js";
import type { Layer } from "../config/settings-schema.js";
import { type Hooks, runnerOf } from "../features/feature.js";
import { outboxOf } from "../features/notify/index.js";
import { restoreAfterCrash } from "../features/sandbox/index.js";
import { frame } from "../frame.js";
import { isFollowing, stopFollowing, trackNewTasks } from "../jobs/index.js";
import { isLanding, resumeRequests, settleAllMoves, settleRebuilds } from "../landing/index.js";
import type { BroodError, Clock, Run } from "../lifecycle/index.js";
import { type Driver, halt, Lifecycle, Scope, shutDown, systemClock } from "../lifecycle/index.js";
import { Connection } from "../store/connection.js";
import { storeOn } from "../store/store.js";
import { withoutAgentVariables } from "../system/environment.js";
import { openProcesses } from "../system/processes.js";
import { originalOf, removeLeftScratch } from "../worktrees/index.js";
import type { Supervisor } from "./call.js";
import { Caller, type Identity } from "./caller.js";
import { type Catalog, catalogOf, choose } from "./catalog.js";
import { coverRun } from "./daemon/restarter.js";
import { serveChild } from "./daemon/serve-child.js";
import { admit, callOf } from "./dispatch.js";
import { MIGRATIONS } from "./formats/index.js";
import { type ChildTools, type Drivers, type HostedFunction, openSession } from "./open-session.js";
import { openHooks } from "./run-steps.js";
import { takeOverRuns } from "./take-over-runs.js";

interface HostOptions {
  home: string;
  tools: ChildTools;
  functions?: ReadonlyMap<string, HostedFunction>;
  /** Laid over the settings files. */
  settings?: Layer;
  clock?: Clock;
  /** No run is to outlive this process, however it ends. */
  tethered?: boolean;
  /** If this process is killed, a daemon is started for the work that is to land, and for following pull requests. */
  isRestarted?: boolean;
}

/** A home, open in the one process that owns it. */
export interface Host {
  admit(identity: Identity): ReturnType<typeof admit>;
  catalog(identity: Identity): Catalog;
  /** Whether some run is live, some process warm, or a merge, a follow or a notification under way. */
  readonly busy: boolean;
  onChange(listener: () => void): () => void;
  /** Resolves if the store breaks. Nothing more can be done then but to close. */
  readonly failed: Promise<BroodError>;
  /** Stops as if the store had broken, with this as the cause. */
  fail(fault: BroodError): void;
  /** Cancels every live run and refuses new ones. Callers can still take their reports. */
  stop(): Promise<void>;
  close(): Promise<void>;
}

/** Takes the home, ends what a supervisor that died left running, and takes up its runs. */
export async function openHost(options: HostOptions): Promise<Host> {
  const { tools, functions = new Map(), settings: overrides, clock = systemClock } = options;
  const home = resolve(options.home);
  const scope = new Scope(systemClock, (warning) => process.emitWarning(warning));
  try {
    scope.defer(lockHome(home));
    const processes = await openProcesses(join(home, "processes"));
    scope.defer(() => processes.close());
    const database = new Connection(privateFile(join(home, "brood.db")), MIGRATIONS);
    scope.defer(() => database.close());

    const driver: Driver = {
      needsEnvironment: (child) => runnerOf(child) !== null,
      open: (context) => openSession(drivers, context),
    };
    const life: Lifecycle = new Lifecycle(storeOn(database), clock, driver, frame);
    const pool: AgentPool = new Pool(clock, () => life.changes.announce("tree"));
    const hooks: Hooks[] = [];
    const supervisor: Supervisor = {
      home,
      life,
      database,
      processes,
      pool,
      scope,
      hooks,
      functions: [...functions.keys()],
      isRestarted: options.isRestarted ?? false,
      originalDirectory: (copy) => originalOf(supervisor, copy),
      settings: (cwd, env) => loadSettings({ home, cwd: supervisor.originalDirectory(cwd), env, overrides }),
      callAs({ child: id, env, scope }) {
        const caller = new Caller(life, { child: id, env, cwd: life.child(id).spec.cwd });
        return callOf(supervisor, caller, scope.signal, "tree");
      },
      serveAs: (child, socket) => serveChild(supervisor, child, socket),
      chooseAgent: (name, where) => choose(supervisor, name, where),
    };
    hooks.push(...(await openHooks(supervisor)));
    const cover = (run: Run): void => coverRun(supervisor, run);
    if (options.isRestarted) hooks.unshift({ runStarted: cover, beforeSession: cover });
    life.hooks = hooks;
    scope.defer(() => pool.close());
    let toolServer: Promise<ToolServer> | undefined;
    scope.defer(async () => (await toolServer)?.close());
    const drivers: Drivers = { ...tools, supervisor, functions, openServer: () => (toolServer ??= tools.openServer()) };

    database.onFault = () => halt(life);
    restoreAfterCrash(supervisor.home);
    await removeLeftScratch(supervisor);
    await settleAllMoves(supervisor);
    await Promise.allSettled([settleRebuilds(supervisor, process.env)]);
    trackNewTasks(supervisor);
    await takeOverRuns(life, home, options.tethered ?? false);
    resumeRequests(supervisor);
    await database.saved();
    // Following is told first, so that it does not take a mend which this cancels for one that a person has given up.
    const stop = async (): Promise<void> => void (await Promise.all([stopFollowing(supervisor), shutDown(life)]));

    return {
      admit({ env, cwd }) {
        const [child, inbox] = [env.BROOD_CHILD_ID || undefined, env.BROOD_INBOX || undefined];
        return admit(supervisor, { child, inbox, env: withoutAgentVariables(env), cwd });
      },
      catalog: ({ env, cwd }) => catalogOf(supervisor, cwd, env),
      get busy() {
        return (
          life.live.size + pool.size > 0 ||
          isLanding(supervisor) ||
          isFollowing(supervisor) ||
          outboxOf(supervisor).busy
        );
      },
      onChange: (listener) => life.changes.listen("tree", listener),
      failed: database.failed,
      fail: (fault) => database.fail(fault),
      stop,
      close: () => stop().finally(() => scope.release()),
    };
  } catch (error) {
    await scope.release();
    throw error;
  }
}
