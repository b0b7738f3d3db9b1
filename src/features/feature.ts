import type { Socket } from "node:net";
import type { z } from "zod";
import type { AgentPool } from "../agents/acp/lease-session.js";
import type { AcpOptions } from "../agents/acp/session.js";
import type { RemoteOptions } from "../agents/remote/session.js";
import type { DialectName } from "../config/known-agents.js";
import type { MayRead } from "../config/regular-file.js";
import type { Settings } from "../config/settings.js";
import type { ToolLimit } from "../config/tool-limits.js";
import type { ChildRow, Environment, Lifecycle, Run, RunContext, RunHooks, Scope, Spec } from "../lifecycle/index.js";
import type { Child } from "../records.js";
import type { Connection } from "../store/connection.js";
import type { Migrations } from "../store/migrations.js";
import type { Processes } from "../system/processes.js";
import type { Call, MethodMaker, SpawnRequest } from "./method.js";

export * from "./method.js";
export * from "./options.js";

type Given<Shape> = { [Key in keyof Shape]?: z.output<Shape[Key]> };

/** Something built on the lifecycle that a run could do without. */
export interface Feature<Options = object, FollowUpOptions = object, Methods = object> {
  /** Of a new child. Each is made with `option`. */
  options?: Options;
  followUpOptions?: FollowUpOptions;
  /** Each is made with `method`. */
  methods?: Methods;
  /** Its own tables. */
  migrations?: Migrations;
  /** Called once, as the supervisor opens and before any run is taken up. */
  hooks?(core: Core): MaybePromise<Hooks<Given<Options>, Given<FollowUpOptions>>>;
}

type MaybePromise<Value> = Value | Promise<Value>;

export function defineFeature<Options = object, FollowUpOptions = object, Methods = object>(
  feature: Feature<Options, FollowUpOptions, Methods>,
): Feature<Options, FollowUpOptions, Methods> {
  return feature;
}

export const method: MethodMaker<Call & Core> = (definition) => definition;

/** A run's hooks, and those of the calls that lead to a run. A BroodError from one of these refuses the call. */
export interface Hooks<Options = object, FollowUpOptions = object> extends RunHooks {
  /** Works out its part of a new child, before anything is stored. It changes only the draft. */
  plan?(draft: Draft<Options>): MaybePromise<void>;
  /** Checks a follow-up. Gives what to do to the run that carries it, in the step that stores it. */
  followUp?(call: Call & Core, child: ChildRow, request: FollowUpOptions): ((run: Run) => void) | undefined;
  /** A session is opening. Changes what its agent is told and held to. */
  configureSession?(context: RunContext, terms: SessionTerms): void;
  /** What it adds to a child as users see it. */
  describe?(child: ChildRow): Partial<Child> | undefined;
  /** These children were removed, by a prune of what is older than `before`. */
  pruned?(children: string[], before: number): void;
}

/** The parts of an open supervisor that a feature may use. */
export interface Core {
  readonly home: string;
  readonly life: Lifecycle;
  readonly hooks: readonly Hooks[];
  readonly database: Connection;
  readonly processes: Processes;
  readonly pool: AgentPool;
  /** Released when the supervisor closes, after its runs have ended. */
  readonly scope: Scope;
  /** Read anew each time, so that an edit needs no restart and no agent's environment is ever stored. */
  settings(cwd: string, env: Environment): Settings;
  /** Where a directory's settings and definitions are read: a child can edit those of its own copy. */
  originalDirectory(directory: string): string;
  /** A call that the supervisor makes for a child, with that child's rights and for as long as the scope lasts. */
  callAs(on: ForChild): Call & Core;
  /** Answers `brood` commands on a connection, as that child and as nobody else. */
  serveAs(child: string, socket: Socket): void;
  /** The function, ACP agent or definition of that name. */
  chooseAgent(name: string | undefined, where: Where): ChosenAgent;
}

/** Work that the supervisor does for a child, in its `run` if that is live. */
export type ForChild = { child: string; env: Environment; scope: Scope; run?: Run };

/** For state that a feature's hooks and methods share: one value for each supervisor, made when first asked for. */
export function perSupervisor<State>(make: (core: Core) => State): (core: Core) => State {
  const states = new WeakMap<Lifecycle, State>();
  return (core) => states.get(core.life) ?? (states.set(core.life, make(core)).get(core.life) as State);
}

export interface Where {
  cwd: string;
  env: Environment;
  settings: Settings;
  /** A worker runs it, with agents of its own that may be unknown here. */
  remote?: boolean;
  mayRead?: MayRead;
  /** Set when an agent asks for it, and not a person. */
  parent?: unknown;
}

export interface ChosenAgent {
  name: string;
  /** The ACP agent that carries it out. Null for a function. */
  runner: string | null;
  dialect?: DialectName;
  model?: string;
  instructions?: string;
  readOnly: boolean;
  /** Its definition asks for a worktree. */
  isolated?: boolean;
  /** Its definition asks for a sandbox. */
  sandboxed?: boolean;
  /** What its definition forbids. */
  limits?: ToolLimit[];
  notes: string[];
}

/** A child that is being planned. */
export interface Draft<Options = object> extends Where {
  call: Call;
  request: SpawnRequest & Options;
  parent: ChildRow | undefined;
  /** That of its tree: the top of the git checkout, or else the directory. */
  project: string;
  agent: ChosenAgent;
  spec: Spec;
  /** What the person should be told, such as a setting that was not honoured. */
  notes: string[];
  /** Stores these among the child's options. */
  keep<Kept>(options: Kept): void;
}

export interface SessionTerms
  extends Pick<
      AcpOptions,
      | "mustAsk"
      | "readOnly"
      | "restraints"
      | "effort"
      | "ask"
      | "askUser"
      | "keepFor"
      | "forkOf"
      | "attendant"
      | "mcpServers"
    >,
    Partial<Pick<RemoteOptions, "worktree">> {
  /** Standing orders, a paragraph each. */
  instructions: string[];
  /** It shares a process only with children for which this is equal. */
  bounds: object;
  /** The sets of tools that it gets, by name. */
  tools: Set<string>;
}
