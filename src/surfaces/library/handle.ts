import type { PermissionMode } from "../../config/values.js";
import type { Merge } from "../../features/merge/index.js";
import type { Task } from "../../features/team/index.js";
import type { Diff } from "../../features/worktrees/index.js";
import type { Child, Message, Report } from "../../lifecycle/index.js";
import type { Api, Promoted, Started, Taken } from "../../supervisor/api.js";

/** Seconds, or a string such as "90s", "5m" or "2h". */
export type Duration = number | string;

export interface SpawnOptions {
  prompt: string;
  agent?: string;
  model?: string;
  cwd?: string;
  /** Unique in its tree, and usable wherever an id is. */
  name?: string;
  /** The job that it is a child of. The same job and `key` is the same child. */
  job?: string;
  /** Any text. By default, its agent and its prompt. */
  key?: string;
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
  /** A JSON Schema for the report's `output`, or the path of a file that holds one. */
  schema?: Record<string, unknown> | boolean | string;
  /** A shell command that must pass in the child's directory. */
  check?: string;
  /** "AGENT" or "AGENT:MODEL": a reviewer that must approve its work. */
  review?: string;
  /** How many reviews it may have without approval. 3 by default. */
  rounds?: number;
  /** Gives it a git worktree and a branch of its own. */
  worktree?: boolean;
  /** Gives it a worktree, and lands its work before it completes. It is asked to mend what keeps that out. */
  merge?: boolean;
  /** With `merge`: a shell command that must pass before the branch moves, and the branch. */
  mergeCheck?: string;
  into?: string;
  /** "worktree" is the same as `worktree: true`; for "remote", see `remote`. */
  isolation?: "worktree" | "remote";
  /** The queue whose workers carry it out. `isolation: "remote"` takes its parent's, or the setting `remoteQueue`. */
  remote?: string;
  onLimit?: "fail" | "wait";
  /** Each is "AGENT" or "AGENT:MODEL". */
  fallback?: string[];
  /** In dollars, for it and its descendants. */
  maxCost?: number;
  maxTokens?: number;
  permissions?: PermissionMode;
  /** It may look, but not edit files or run commands. */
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
}

export interface MergeOptions {
  /** A shell command that must pass on the merged result before the branch moves. */
  check?: string;
  /** Asks a child whose work conflicts or fails the check to mend it, at most twice. */
  resolve?: boolean;
  /** The branch to land on, made if it is missing. By default, the current one. */
  into?: string;
  /** Gives the same records, and changes nothing. */
  dryRun?: boolean;
  /** The subject of each commit. */
  message?: string;
}

export interface Spawn {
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
  /** A follow-up: for the next turn of a live child, or a new background run of an ended one. `wait` is for that. */
  send(prompt: string, options?: { now?: boolean }): Promise<Handle<Result>>;
  /** Resolves when it has ended. Its background children go on, unless `tree` is set. */
  cancel(options?: { tree?: boolean }): Promise<Child>;
  promote(): Promise<Child>;
  /** The list of the team that it is in. */
  tasks(): Promise<Task[]>;
  /** What it has changed in its worktree, committed or not. With `stat`, only which files. */
  diff(options?: { stat?: boolean }): Promise<Diff>;
  /** Commits that in the checkout that the worktree was made from. A conflict is a result, and changes nothing. */
  merge(options?: MergeOptions): Promise<Merge>;
  /** Its record as of now. */
  show(): Promise<Child>;
  /** Its transcript from the start, and on as it is written until the child has ended, unless `follow` is false. */
  messages(options?: { follow?: boolean; signal?: AbortSignal }): AsyncIterable<Message>;
}

export function spawnOn(api: Api): Spawn {
  return (async (options: SpawnOptions) => {
    const started = await api.spawn(options);
    for (const note of started.notes) process.emitWarning(note, "BroodWarning");
    return handleOn(api, started.child.id, { started, inbox: options.inbox });
  }) as Spawn;
}

export function handleOn(
  api: Api,
  id: string,
  origin: { started?: Started; inbox?: string },
): Handle<Report | Promoted> {
  const { inbox } = origin;
  /** The prompt whose report has not been seen yet. */
  let prompt = origin.started?.prompt;
  let foreground = origin.started?.foreground ?? false;

  const handle: Handle<Report | Promoted> = {
    id,
    async wait({ signal } = {}) {
      const awaited = prompt;
      const taken = await api.wait({ id, prompt, foreground, inbox }, signal).finally(() => {
        foreground = false;
      });
      if (taken.value.state !== "background" && prompt === awaited) prompt = undefined;
      return accept(api, taken);
    },
    async send(text, { now } = {}) {
      ({ prompt, foreground } = await api.send({ id, prompt: text, background: true, now, inbox }));
      return handle;
    },
    async cancel({ tree } = {}) {
      const [child] = await api.cancel({ id, tree });
      return child as Child;
    },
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

/** A program has what it took as soon as the call returns. */
export async function accept<Value>(api: Api, { value, lease }: Taken<Value>): Promise<Value> {
  if (lease !== undefined) await api.acknowledge({ lease });
  return value;
}
