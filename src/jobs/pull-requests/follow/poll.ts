// One look at the forge. However many pull requests are quiet, it takes four requests.

import type { Pull } from "../forge/forge.js";
import { notePull } from "../note-pull.js";
import { type OpenRow, openRowsOf } from "../tables.js";
import { rebaseIfInConflict } from "./conflicts.js";
import { type ForgeTarget, readChecks, readComments } from "./feedback.js";
import { advanceFeedback } from "./mends.js";
import { tell } from "./news.js";

/** CI is expected on a commit for this long, and for as long as a check runs. */
const CI_EXPECTED = 10 * 60_000;
/** Each look reads the CI of so many commits where it is expected, and of one where it is not. */
const MOST_EXPECTED = 5;

/** What has been seen of one pull request. */
interface Seen {
  /** The time of its last change. A time has whole seconds, so its comments are read at two looks in a row. */
  updatedAt?: number;
  reads?: number;
  head?: string;
  ciExpectedUntil?: number;
  /** The look at which its CI was last read. */
  ciRead?: number;
}

/** What it remembers only saves requests. All that must not be done twice is stored. */
export class Poller {
  readonly #seen = new Map<number, Seen>();
  #newestChange = Number.POSITIVE_INFINITY;
  #baseTip: string | undefined;
  #looks = 0;

  constructor(private readonly target: ForgeTarget) {}

  /** Gives whether anything has happened. */
  async look(): Promise<boolean> {
    const { target } = this;
    const hasChanged = await this.#readPulls();
    if (!this.#rows()[0]) return true;
    await this.#readCi();
    const hasPushed = await advanceFeedback(target);
    const tip = await target.forge.tipOf(target.base);
    const hasRebased = (tip !== this.#baseTip || hasPushed) && (await rebaseIfInConflict(target));
    this.#baseTip = tip;
    return hasChanged || hasPushed || hasRebased;
  }

  async #readPulls(): Promise<boolean> {
    const { target } = this;
    const listed = await target.forge.pullsChangedSince(this.#newestChange);
    let hasChanged = false;
    for (const row of this.#rows()) {
      const seen = this.#seenOf(row);
      const found = listed.find(({ number }) => number === row.pull.number);
      const isNews = found ? found.updatedAt !== seen.updatedAt : seen.updatedAt === undefined;
      const pull = found ?? (isNews ? await target.forge.pull(row.pull.number) : undefined);
      if (pull) this.#note(row, pull);
      if (isNews) Object.assign(seen, { updatedAt: pull?.updatedAt, reads: 0 });
      hasChanged ||= isNews;
      if (row.pull.state !== "open" || seen.reads === 2) continue;
      await readComments(target, row);
      seen.reads = (seen.reads ?? 0) + 1;
    }
    this.#newestChange = Math.max(0, ...listed.map(({ updatedAt }) => updatedAt));
    return hasChanged;
  }

  #note(row: OpenRow, pull: Pull): void {
    const { state, head, base } = pull;
    if (state === row.pull.state && head === row.pull.head && base === row.base) return;
    notePull(this.target, row, pull);
    if (state !== "open") tell(this.target, row, `It was ${state}.`);
  }

  /** A status does not count as a change of its pull request, so each is read in turn. */
  async #readCi(): Promise<void> {
    const now = this.target.call.life.clock.now();
    const rows = this.#rows().sort((a, b) => (this.#seenOf(a).ciRead ?? 0) - (this.#seenOf(b).ciRead ?? 0));
    for (const row of rows) {
      const [seen, { head }] = [this.#seenOf(row), row.pull];
      if (seen.head !== head) Object.assign(seen, { head, ciExpectedUntil: now + CI_EXPECTED });
    }
    const isExpected = (row: OpenRow): boolean => (this.#seenOf(row).ciExpectedUntil ?? 0) > now;
    for (const row of [
      ...rows.filter(isExpected).slice(0, MOST_EXPECTED),
      ...rows.filter((each) => !isExpected(each)).slice(0, 1),
    ]) {
      const seen = this.#seenOf(row);
      if (await readChecks(this.target, row)) seen.ciExpectedUntil = now + CI_EXPECTED;
      seen.ciRead = ++this.#looks;
    }
  }

  #rows(): OpenRow[] {
    return openRowsOf(this.target.call, this.target.job.id);
  }

  #seenOf({ pull: { number } }: OpenRow): Seen {
    return this.#seen.get(number) ?? (this.#seen.set(number, {}).get(number) as Seen);
  }
}
