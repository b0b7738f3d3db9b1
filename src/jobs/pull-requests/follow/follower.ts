// `brood pr --follow`: one loop for a job, which looks at the forge until no pull request is open or nobody wants it.
import { type Call, type Core, perSupervisor } from "../../../features/feature.js";
import { isAtWork } from "../../../landing/index.js";
import { abortable, BroodError, messageOf, sleep, unlessHalted } from "../../../lifecycle/index.js";
import type { JobRow } from "../../jobs.js";
import { ForgeError } from "../forge/rest.js";
import { type FollowRow, feedbackIn, openRowsOf, saveFollowRow } from "../tables.js";
import { openTarget } from "../target.js";
import { reopenCancelled } from "./mends.js";
import { tell } from "./news.js";
import { Poller } from "./poll.js";

/** The pause between two looks is a tenth of the time for which nothing has happened, within these bounds. */
const [SHORTEST_PAUSE, LONGEST_PAUSE] = [2000, 60_000];
/** The person is told of a forge that has been down for this long. */
const LONG_OUTAGE = 30 * 60_000;

/** What keeps a follow in the background going after a kill. */
type Cover = { restarter?: FollowRow["restarter"]; release?: () => unknown };

const followersOf = perSupervisor(() => new Map<string, Follower>());

export function isFollowing(core: Core, job?: string): boolean {
  return job === undefined ? followersOf(core).size > 0 : followersOf(core).has(job);
}

/** Follows a job's pull requests for as long as the call lasts. Rejects if that stops before all are merged or closed. */
export async function follow(call: Call & Core, job: JobRow): Promise<void> {
  const follower = await followerFor(call, job);
  follower.callers++;
  try {
    const reason = await abortable(follower.ended, call.signal);
    if (reason) throw new BroodError("unavailable", reason);
  } finally {
    if (--follower.callers === 0 && !follower.cover) await follower.stop();
  }
}

export async function followInBackground(call: Call & Core, job: JobRow, cover: Cover): Promise<void> {
  const follower = await followerFor(call, job);
  const earlier = follower.cover;
  follower.cover = cover;
  saveFollowRow(call, job.id, { restarter: cover.restarter });
  await earlier?.release?.();
}

/** Stops following that job, or every job. A mend that is under way goes on, and is pushed by the next follow. */
export async function stopFollowing(core: Core, job?: string): Promise<void> {
  const followers = [...followersOf(core)].flatMap(([id, follower]) =>
    job === undefined || id === job ? follower : [],
  );
  await Promise.all(followers.map((follower) => follower.stop()));
  if (job !== undefined) saveFollowRow(core, job, undefined);
}

/** A follower that is there already goes on with this caller's environment, which may have a newer token. */
async function followerFor(call: Call & Core, job: JobRow): Promise<Follower> {
  const followers = followersOf(call);
  while (followers.get(job.id)?.isStopping) await followers.get(job.id)?.ended;
  const follower = followers.get(job.id) ?? new Follower(call, job);
  followers.set(job.id, follower);
  follower.actAs(call);
  return follower;
}

class Follower {
  /** Gives the reason, if some pull request is still open. */
  readonly ended: Promise<string | undefined>;
  callers = 0;
  cover: Cover | undefined;
  readonly #stopping = new AbortController();
  #next: (Call & Core) | undefined;
  #wake = new AbortController();

  constructor(
    private readonly core: Core,
    private readonly job: JobRow,
  ) {
    reopenCancelled(core, job.id);
    saveFollowRow(core, job.id, {});
    this.ended = core.database
      .saved()
      .then(() => this.#loop())
      .then(() => undefined, messageOf)
      .then((reason) => this.#end(reason));
  }

  get isStopping(): boolean {
    return this.#stopping.signal.aborted;
  }

  actAs(call: Call & Core): void {
    this.#next = Object.assign(Object.create(call), { signal: this.#stopping.signal, cwd: this.job.project });
    this.#wake.abort();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#wake.abort();
    await this.ended;
  }

  async #loop(): Promise<void> {
    const { core, job } = this;
    const { clock } = core.life;
    let poller: Poller | undefined;
    let lastNews = clock.now();
    let outage: { since: number; isTold?: boolean } | undefined;
    while (openRowsOf(core, job.id)[0]) {
      this.#stopping.signal.throwIfAborted();
      this.#wake = new AbortController();
      let retryAt = 0;
      try {
        poller = (await this.#newPoller()) ?? (poller as Poller);
        if (await poller.look()) lastNews = clock.now();
        outage = undefined;
      } catch (error) {
        if (this.isStopping || !(error instanceof BroodError) || error.code !== "unavailable") throw error;
        const cause = error.message.replace(/\s+Run this again \w+\./, "");
        if (!outage) tell({ call: core, job }, undefined, `${cause} Following goes on.`);
        outage ??= { since: clock.now() };
        if (error instanceof ForgeError && error.retryAt) retryAt = error.retryAt;
        else if (!outage.isTold && clock.now() - outage.since > LONG_OUTAGE) {
          outage.isTold = true;
          tell({ call: core, job }, undefined, `For half an hour now: ${cause}`, true);
        }
      }
      const pause = Math.min(Math.max((clock.now() - lastNews) / 10, SHORTEST_PAUSE), LONGEST_PAUSE);
      if (openRowsOf(core, job.id)[0]) await this.#pause(Math.max(pause, retryAt - clock.now()));
    }
  }

  async #newPoller(): Promise<Poller | undefined> {
    const call = this.#next;
    if (!call) return undefined;
    const { forge, ...target } = await openTarget(call, this.job);
    if (!forge) throw new BroodError("usage", "The remote is on no known forge any more. Check the setting `forge`.");
    if (this.#next === call) this.#next = undefined;
    return new Poller({ ...target, forge });
  }

  /** The end of a mend cuts a pause short. */
  async #pause(ms: number): Promise<void> {
    const { core, job } = this;
    const wake = this.#wake;
    const authors = feedbackIn(core, job.id, "mending").flatMap(({ child }) =>
      isAtWork(core, child) ? `${child}` : [],
    );
    const stopListening = core.life.changes.listen("tree", () =>
      unlessHalted(core.life, () => authors.some((child) => !isAtWork(core, child)) && wake.abort()),
    );
    await Promise.allSettled([sleep(core.life.clock, ms, wake.signal)]);
    stopListening();
  }

  async #end(failure: string | undefined): Promise<string | undefined> {
    const { core, job } = this;
    const wasStopped = this.isStopping;
    const reason = wasStopped ? undefined : failure;
    this.#stopping.abort();
    unlessHalted(core.life, () => {
      saveFollowRow(core, job.id, reason === undefined ? undefined : { reason });
      if (reason) tell({ call: core, job }, undefined, `Following has stopped. ${reason}`, true);
    });
    await this.cover?.release?.();
    followersOf(core).delete(job.id);
    core.life.changes.announce("tree");
    return wasStopped ? "Following was stopped. `brood pr --follow` goes on from there." : reason;
  }
}
