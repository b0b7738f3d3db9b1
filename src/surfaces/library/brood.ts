import type { Event, Request } from "../../features/events/index.js";
import type { Pruned } from "../../features/prune/index.js";
import type { Hit } from "../../features/search/index.js";
import type { Spending } from "../../features/usage/index.js";
import type { Child, Delivery, Report } from "../../lifecycle/index.js";
import type { Job, Merge, PullRequest, Task } from "../../records.js";
import type { Api, Catalog } from "../../supervisor/api.js";
import type { DraftedPlan } from "../draft-plan.js";
import { callLimitOf, delegationTools, type Tools } from "../mcp/tools/index.js";
import { type EventsOptions, eventsOn } from "./events.js";
import { type Duration, type Handle, handleOn, type MergeOptions, type Spawn, spawnOn } from "./handle.js";
import { type InboxOptions, takeInbox } from "./inbox.js";
import { type JobHandle, jobOn } from "./job.js";
import {
  type Initialized,
  type InitOptions,
  init,
  type JobOptions,
  type PlanOptions,
  plan,
  rebuilt,
  type WorkOptions,
  work,
} from "./plans.js";
import { type PullRequestOptions, pr } from "./pull-requests.js";
import { type RetryOptions, type Run, retry, runOn } from "./run.js";

/** A supervisor, in this process or behind the daemon. */
export interface Brood {
  /** Resolves once the child is stored. It does not wait for the child's work. */
  spawn: Spawn;
  /** Starts a child and waits for its report, also if it is promoted meanwhile. */
  run: Run;
  /** The job of that name. `cwd` tells its project, and is where its children work unless they say otherwise. */
  job(name: string, options?: { cwd?: string }): JobHandle;
  /** Does the open tasks of a plan, in their order, and gives where each task of its job stands afterwards. */
  work(plan: string, options?: WorkOptions): Promise<Task[]>;
  /** The tasks of a job, by default the project's newest. What needs a person comes first, and then the riskiest that has landed. */
  status(options?: JobOptions): Promise<Task[]>;
  /** Takes these tasks, and those that come after them, off their branch. Gives them, and any that had to be mended. */
  drop(ids: string[]): Promise<Task[]>;
  /** Rebuilds a job's branch on the tip of the branch that it began from, or `onto` another commit, and gives its tasks. */
  rebase(options?: JobOptions & { onto?: string }): Promise<Task[]>;
  /** Pushes a job's branch and opens a pull request for it, or updates the one that is open. It merges nothing. */
  pr(options?: PullRequestOptions): Promise<PullRequest[]>;
  /** Works out, writes and trusts the project's settings, and tries its setup and its check. */
  init(options?: InitOptions): Promise<Initialized>;
  /** Has a read-only agent draft a plan, and writes that to `output`, which is plan.md by default. */
  plan(goal: string, options?: PlanOptions): Promise<DraftedPlan>;
  /** Every project's jobs, oldest first. */
  jobs(): Promise<Job[]>;
  /** Resumes those of these children that failed or were cancelled, and gives their new reports. */
  retry(ids: string[], options?: RetryOptions): Promise<Report[]>;
  /** Finds a child by its id or the start of it, its name, or its task's KEY or JOB/KEY. */
  get(id: string): Promise<Handle>;
  /** The live children, or with `all` every one, oldest first. Any other filter searches ended children too. */
  list(options?: {
    all?: boolean;
    job?: string;
    state?: Child["state"];
    agent?: string;
    since?: Duration;
  }): Promise<Child[]>;
  /** The prompts, messages and titles of tool calls that have all of these words: the newest 20, or `limit`. */
  search(text: string, options?: { job?: string; since?: Duration; limit?: number }): Promise<Hit[]>;
  /** Takes the unread reports and messages of an inbox, the caller's own by default. With `wait`, at least one. */
  inbox(name?: string, options?: InboxOptions): Promise<Delivery[]>;
  /** Follows the log of events, each once and in order, also across restarts of the daemon. It ends at `close`. */
  events(options?: EventsOptions): AsyncIterable<Event>;
  /** The delegation tools, for a model loop of your own. Their children report to `inbox`. */
  tools(options?: { inbox?: string }): Tools;
  /** Answers the permission request that a child's `waiting.request` names. */
  approve(request: string, options?: { always?: boolean }): Promise<void>;
  /** With a `reason`, the agent is told why, and gets a turn to go on another way. */
  deny(request: string, options?: { reason?: string }): Promise<void>;
  /** Answers a child's question. */
  answer(request: string, text: string): Promise<void>;
  /** The permissions and questions that wait for a person, oldest first. */
  requests(): Promise<Request[]>;
  /** Withdraws what `always` has granted in that child's tree, and says what that was. */
  revoke(id: string): Promise<string[]>;
  /** What has been spent, by agent unless you say otherwise, also by children that were pruned. */
  usage(options?: {
    by?: "agent" | "model" | "job" | "day" | "project";
    since?: Duration;
    job?: string;
  }): Promise<Spending[]>;
  /** Lands the work of these children together, through the merge queue. Gives a record for each, in order. */
  merge(ids: string[], options?: MergeOptions): Promise<Merge[]>;
  /** Removes the trees that ended `olderThan` ago, a week by default, and says what became of each tree. */
  prune(options?: { olderThan?: Duration; discard?: string[] }): Promise<Pruned[]>;
  /** Of `openSupervisor`: cancels every live run and releases the home. Of `connect`: hangs up, and children go on. */
  close(): Promise<void>;
  /** The same as `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void>;
}

export function broodOn(api: Api, catalog: () => Catalog, close: () => Promise<void>): Brood {
  let closed: Promise<void> | undefined;
  const closeOnce = (): Promise<void> => (closed ??= close());
  return {
    spawn: spawnOn(api),
    run: runOn(spawnOn(api)),
    job: (name, { cwd } = {}) => jobOn(api, name, cwd),
    work: (path, options = {}) => work(api, path, options),
    status: async ({ job, cwd } = {}) => (await api.status({ job, cwd })).tasks.map(({ task }) => task),
    drop: (ids) => rebuilt(api.drop({ ids })),
    rebase: (options = {}) => rebuilt(api.rebase(options)),
    pr: (options = {}) => pr(api, options),
    init: (options = {}) => init(api, options),
    plan: (goal, options = {}) => plan(api, goal, options),
    jobs: () => api.jobs({}),
    retry: (ids, options) => retry(api, { ...options, ids }),
    get: async (id) => handleOn(api, (await api.show({ id })).child.id, {}) as Handle,
    list: async ({ all, job, state, agent, since } = {}) =>
      (await api.list({ all, job, state, agent, since })).children,
    search: (text, options) => api.search({ ...options, text }),
    inbox: (name, options = {}) => takeInbox(api, name, options),
    events: (options = {}) => eventsOn(api, options, () => closed !== undefined),
    tools({ inbox } = {}) {
      const { agents, promoteAfter } = catalog();
      return delegationTools(api, { agents, promoteAfter: callLimitOf(promoteAfter), inbox });
    },
    approve: async (request, { always } = {}) => void (await api.answer({ request, allow: true, always })),
    deny: async (request, { reason } = {}) => void (await api.answer({ request, allow: false, reason })),
    answer: async (request, text) => void (await api.answer({ request, text })),
    requests: () => api.requests({}),
    revoke: (id) => api.revoke({ id }),
    usage: (options = {}) => api.usage(options),
    merge: (ids, options) => api.merge({ ...options, ids }),
    prune: ({ olderThan = "7d", discard } = {}) => api.prune({ olderThan, discard }),
    close: closeOnce,
    [Symbol.asyncDispose]: closeOnce,
  };
}
