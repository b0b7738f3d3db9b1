import { join, resolve } from "node:path";
import type { AgentPool } from "../agents/acp/lease-session.js";
import { Pool } from "../agents/acp/process-pool.js";
import { withoutAgentVariables } from "../agents/process/environment.js";
import { openProcesses } from "../agents/process/processes.js";
import type { ToolServer } from "../agents/tool-server.js";
import { lockHome } from "../config/home-lock.js";
import { privateFile } from "../config/home-permissions.js";
import { loadSettings, type SettingsInput } from "../config/settings.js";
import { budget } from "../features/budget/index.js";
import { checks } from "../features/checks/index.js";
import { fallback } from "../features/fallback/index.js";
import { knownLimits } from "../features/limits/known-limits.js";
import { parking } from "../features/limits/parking.js";
import { mapped } from "../features/map/budget.js";
import { changeOptions } from "../features/options.js";
import { allowance } from "../features/output-limit/index.js";
import { Desk, type Grants } from "../features/permissions/open-requests.js";
import { team } from "../features/team/task-list.js";
import { tracing } from "../features/tracing/index.js";
import { usageTotals } from "../features/usage/index.js";
import { worktrees } from "../features/worktrees/hooks.js";
import { originalOf } from "../features/worktrees/worktree.js";
import { shutDown } from "../lifecycle/cancellation.js";
import { type Clock, systemClock } from "../lifecycle/clock.js";
import type { Driver, Environment } from "../lifecycle/driver.js";
import type { BroodError } from "../lifecycle/failures/errors.js";
import { halt } from "../lifecycle/halt.js";
import { Lifecycle } from "../lifecycle/lifecycle.js";
import { Scope } from "../lifecycle/release.js";
import { openStore } from "../store/store.js";
import type { Catalog } from "./api.js";
import { catalogOf } from "./catalog.js";
import { Guest } from "./dispatch.js";
import { openAgent } from "./open-session.js";
import { inherit } from "./ownership.js";
import { type Options, optionsOf } from "./run-options.js";
import type { HostedFunction, Supervisor } from "./supervisor.js";

export type Visitor = Pick<Guest, "api" | "leave">;

export interface HostOptions {
  home: string;
  functions?: ReadonlyMap<string, HostedFunction>;
  /** Laid over the settings files. */
  settings?: SettingsInput;
  clock?: Clock;
  /** No run is to outlive this process, however it ends. */
  tethered?: boolean;
}

export interface Identity {
  /** Its BROOD_CHILD_ID or BROOD_INBOX says whom the caller speaks for. */
  env: Environment;
  cwd: string;
}

/** A home, open in the one process that owns it. */
export interface Host {
  admit(identity: Identity): Guest;
  catalog(identity: Identity): Catalog;
  /** Whether some run is live, or some process warm. */
  readonly busy: boolean;
  onChange(listener: () => void): () => void;
  /** Resolves if the store breaks. Nothing more can be done then but to close. */
  readonly failed: Promise<BroodError>;
  /** Cancels every live run and refuses new ones. Callers can still take their reports. */
  stop(): Promise<void>;
  close(): Promise<void>;
}

/** Takes the home, ends what a supervisor that died left running, and takes up its runs. */
export async function openHost(options: HostOptions): Promise<Host> {
  const { functions = new Map(), settings: overrides, clock = systemClock } = options;
  const home = resolve(options.home);
  const scope = new Scope(systemClock, (warning) => process.emitWarning(warning));
  try {
    scope.defer(lockHome(home));
    const processes = await openProcesses(join(home, "processes"));
    scope.defer(() => processes.close());
    const store = openStore(privateFile(join(home, "brood.db")));
    scope.defer(() => store.close());

    const driver: Driver = {
      needsEnvironment: (child) => optionsOf(child).runner !== null,
      open: (context) => openAgent(supervisor, context),
    };
    const life = new Lifecycle(store, clock, driver, [
      ...(await tracing(scope)),
      allowance,
      usageTotals,
      mapped,
      budget,
      knownLimits(),
      worktrees(processes, (cwd, env) => settings(cwd, env).worktree.setup),
      fallback,
      parking,
      checks(processes),
      team(store),
    ]);
    const settings: Supervisor["settings"] = (cwd, env) =>
      loadSettings({ home, cwd: originalOf(life, cwd), env, overrides });
    const pool: AgentPool = new Pool(clock, () => life.changes.announce("tree"));
    scope.defer(() => pool.close());
    const supervisor: Supervisor = {
      home,
      life,
      desk: deskFor(life),
      tasks: store,
      processes,
      pool,
      editors: new Map(),
      functions,
      settings,
      toolServer: lazyToolServer(scope),
    };
    store.onFault(() => halt(life));
    await inherit(life, home, options.tethered ?? false);
    await store.saved();

    return {
      admit: ({ env, cwd }) =>
        new Guest(supervisor, {
          child: env.BROOD_CHILD_ID || undefined,
          inbox: env.BROOD_INBOX || undefined,
          env: withoutAgentVariables(env),
          cwd,
        }),
      catalog: ({ env, cwd }) => catalogOf(supervisor, cwd, env),
      get busy() {
        return life.live.size > 0 || pool.size > 0;
      },
      onChange: (listener) => life.changes.listen("tree", listener),
      failed: store.failed,
      stop: () => shutDown(life),
      close: () => shutDown(life).finally(() => scope.release()),
    };
  } catch (error) {
    await scope.release();
    throw error;
  }
}

function deskFor(life: Lifecycle): Desk {
  const of: Grants["of"] = (root) => optionsOf(life.child(root)).granted ?? [];
  return new Desk({ of, add: (root, rule) => changeOptions<Options>(life, root, { granted: [...of(root), rule] }) });
}

function lazyToolServer(scope: Scope): () => Promise<ToolServer> {
  let opening: Promise<ToolServer> | undefined;
  scope.defer(async () => (await opening)?.close());
  return () => {
    opening ??= import("../surfaces/mcp/http-server.js").then(({ openToolServer }) => openToolServer());
    return opening;
  };
}
