import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { PermissionMode } from "../../config/values.js";
import type { TeamTask } from "../../features/team/index.js";
import { BroodError, type Child, type Message, type Report } from "../../lifecycle/index.js";
import type { Merge } from "../../records.js";
import type { Api, Promoted, Started, Taken } from "../../supervisor/api.js";
import type { Diff } from "../../worktrees/index.js";
import { splitSchema, type Typed, type TypedReport, validated } from "./schema.js";
import { cancelOnAbort, checkSignal } from "./signal.js";

/** Seconds, or a string such as "90s", "5m" or "2h". */
export type Duration = number | string;

export interface SpawnOptions {
  prompt: string;
  agent?: string;
  model?: string;
  /** How hard it reasons, such as "low" or "high". A level that its agent lacks is a warning in the report. */
  effort?: string;
  cwd?: string;
  /** Unique in its tree, and usable wherever an id is. */
  name?: string;
  /** The job that it is a child of. The same job and `key` is the same child. */
  job?: string;
  /** Any text. By default, its agent and its prompt. */
  key?: string;
  /** The keys of its job's tasks that must have landed before it begins. */
  after?: string[];
  background?: boolean;
  parent?: string;
  timeout?: Duration;
  stallTimeout?: Duration;
  /** How long its process stays warm for a follow-up. */
  keepAlive?: Duration;
  /** Run it as a session of a process that like children use too. */
  share?: boolean;
  /** The child whose conversation it starts with. */
  fork?: string;
  coordinator?: boolean;
  team?: boolean;
  /** For the report's `output`: a Standard Schema such as zod's, a JSON Schema, or the path of a file with one. */
  schema?: Record<string, unknown> | boolean | string | StandardSchemaV1;
  /** A shell command that must pass in the child's directory. */
  check?: string;
  /** "AGENT" or "AGENT:MODEL": a reviewer that must approve its work. */
  review?: string;
  /** How many reviews it may have without approval. 3 by default. */
  rounds?: number;
  /** Gives it a git worktree and a branch of its own. */
  worktree?: boolean;
  /** Gives it a worktree that starts from that commit, or from that child's work as it stands. */
  base?: string;
  /** Gives it a worktree, on a new branch of that name. */
  branch?: string;
  /** Gives it a worktree, and lands its work before it completes. It is asked to mend what keeps that out. */
  merge?: boolean;
  /** With `merge`: a shell command that must pass before the branch moves, and the branch. */
  mergeCheck?: string;
  into?: string;
  /** False lands its work without running git's hooks. */
  verify?: boolean;
  /** The queue whose workers carry it out. */
  remote?: string;
  onLimit?: "fail" | "wait";
  /** Each is "AGENT" or "AGENT:MODEL". */
  fallback?: string[];
  /** In dollars, for it and its descendants. */
  maxCost?: number;
  maxTokens?: number;
  permissions?: PermissionMode;
  /** It may look, but not edit files or run commands. Of a function agent, this binds only the children. */
  readOnly?: boolean;
  /** It can write only its own directory, and cannot read your secrets. `false` overrides the setting. */
  sandbox?: boolean;
  /** Rules such as "edit" and "execute:npm test*". */
  allow?: string[];
  /** How long a person has for a permission or a question, or "never". */
  permissionTimeout?: Duration;
  /** Any JSON of yours, of up to 64 KB. It comes back on the Child and on each Report. */
  metadata?: unknown;
  /** Paths of files that go with the prompt. */
  attach?: string[];
  /** The path of a file in the `.mcp.json` format. */
  mcpConfig?: string;
  /** False withholds the delegation tools. */
  delegate?: boolean;
  /** Where its report goes if it has no parent child, when that is not the caller's own inbox. */
  inbox?: string;
  /** Laid over the caller's environment, also for this handle's follow-ups. It is never stored. */
  env?: Record<string, string | undefined>;
  /** Aborting cancels the child, until a wait has given its report. */
  signal?: AbortSignal;
}

export interface MergeOptions {
  /** A shell command that must pass on the merged result before the branch moves. */
  check?: string;
  /** Asks a child to mend what keeps its work out: a conflict, a check or a review. */
  resolve?: boolean;
  /** Lands what the guard, a hook, its check or its reviewer kept out, and records that. `check` still has to pass. */
  force?: boolean;
  /** False runs no git hook. */
  verify?: boolean;
  /** The branch to land on, made if it is missing. By default, the one last asked for, or else the one that it began on. */
  into?: string;
  /** Gives the same records, and changes nothing. */
  dryRun?: boolean;
  /** The subject of each commit. */
  message?: string;
}

export interface Spawn {
  <Output>(options: Typed<SpawnOptions, Output> & { background: true }): Promise<Handle<TypedReport<Output>>>;
  <Output>(options: Typed<SpawnOptions, Output>): Promise<Handle<TypedReport<Output> | Promoted>>;
  (options: SpawnOptions & { background: true }): Promise<Handle>;
  (options: SpawnOptions): Promise<Handle<Report | Promoted>>;
}

/** One child. `Result` includes Promoted if it was started in the foreground. */
export interface Handle<Result = Report> {
  readonly id: string;
  /**
   * The report of the run that carries this handle's last prompt, or else of the current or last run. A wait that
   * began in the foreground ends early, with the Child, when that is promoted; a later wait gets the report.
   * Aborting ends the wait, never the child.
   */
  wait(options?: { signal?: AbortSignal }): Promise<Result>;
  /**
   * A follow-up: for the next turn of a live child, or a new background run of an ended one. `wait` is for that.
   * With a `key`, it is given only once, however often the program runs.
   */
  send(prompt: string, options?: { now?: boolean; key?: string }): Promise<Handle<Result>>;
  /** Resolves when it has ended. Its background children go on, unless `tree` is set. */
  cancel(options?: { tree?: boolean }): Promise<Child>;
  promote(): Promise<Child>;
  /** The list of the team that it is in. */
  tasks(): Promise<TeamTask[]>;
  /** What it has changed in its worktree, committed or not. With `stat`, only which files. */
  diff(options?: { stat?: boolean }): Promise<Diff>;
  /** Lands those changes through the merge queue. A conflict is a result, and changes nothing. */
  merge(options?: MergeOptions): Promise<Merge>;
  /** Its record as of now. */
  show(): Promise<Child>;
  /** Its transcript from the start, and on as it is written until the child has ended, unless `follow` is false. */
  messages(options?: { follow?: boolean; signal?: AbortSignal }): AsyncIterable<Message>;
}

export function spawnOn(api: Api): Spawn {
  return (async (options: SpawnOptions) => {
    if (typeof options !== "object" || options === null)
      throw new BroodError("usage", 'A child is started with an object of options, as in { prompt: "Say hello" }.');
    const { signal, schema: given, ...request } = options;
    checkSignal(signal);
    const { schema, validator } = splitSchema(given);
    const started = await api.spawn({ ...request, schema });
    warnOf(started.notes);
    return handleOn(api, started.child.id, { started, validator, signal, inbox: request.inbox, env: request.env });
  }) as Spawn;
}

/** What a handle keeps of the spawn that made it. */
type Origin = Pick<SpawnOptions, "inbox" | "env" | "signal"> & { started?: Started; validator?: StandardSchemaV1 };

export function handleOn(api: Api, id: string, origin: Origin): Handle<Report | Promoted> {
  const { inbox, env, validator } = origin;
  /** The prompt whose report has not been seen yet, or the earlier run that its key has found. */
  let unseen: Pick<Started, "prompt" | "run"> | undefined = origin.started;
  const stopListening = cancelOnAbort(origin.signal, () => api.cancel({ id }));
  let foreground = origin.started?.foreground ?? false;

  const handle: Handle<Report | Promoted> = {
    id,
    async wait({ signal } = {}) {
      const awaited = unseen;
      const { prompt, run } = awaited ?? {};
      const request = { id, prompt, run, foreground, inbox, env, settled: run !== undefined };
      const taken = await api.wait(request, signal).finally(() => {
        foreground = false;
      });
      if (taken.value.state !== "background" && unseen === awaited) {
        unseen = undefined;
        stopListening();
      }
      const result = await accept(api, taken);
      return result.state === "background" ? result : validated(result, validator);
    },
    async send(text, { now, key } = {}) {
      const sent = await api.send({ id, prompt: text, background: true, now, key, inbox, env });
      if (key !== undefined) warnOf(sent.notes);
      unseen = sent;
      foreground = sent.foreground;
      return handle;
    },
    cancel: async ({ tree } = {}) => (await api.cancel({ id, tree }))[0] as Child,
    promote() {
      foreground = false;
      return api.promote({ id });
    },
    tasks: () => api.tasks({ id }),
    diff: ({ stat } = {}) => api.diff({ id, stat }),
    merge: async (options) => (await api.merge({ ...options, ids: [id] }))[0] as Merge,
    show: async () => (await api.show({ id })).child,
    async *messages({ follow = true, signal } = {}) {
      for (let page = { position: 0, more: true }; page.more; ) {
        const next = await api.read({ id, after: page.position, follow }, signal);
        yield* next.messages;
        page = next;
      }
    },
  };
  return handle;
}

export function warnOf(notes: string[]): void {
  for (const note of notes) process.emitWarning(note, "BroodWarning");
}

/** A program has what it took as soon as the call returns. */
export async function accept<Value>(api: Api, { value, lease }: Taken<Value>): Promise<Value> {
  if (lease !== undefined) await api.acknowledge({ lease });
  return value;
}
