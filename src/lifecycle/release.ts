// Law 7. Released on every route.

import { messageOf, sanitize } from "../failures/index.js";
import { type Clock, within } from "./clock.js";

type Release = () => unknown;

const RELEASE_LIMIT = 3000;

/** An abort controller and a list of things to release. */
export class Scope {
  readonly #controller = new AbortController();
  readonly #releases = new Set<{ release: Release; limit: number }>();
  readonly #inner = new Set<Scope>();
  #released: Promise<void> | undefined;
  #empty = false;

  /** `warn` hears of each release that fails or takes too long. */
  constructor(
    private readonly clock: Clock,
    private readonly warn: (warning: string) => void,
  ) {}

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get released(): boolean {
    return this.#empty;
  }

  /** Whatever comes too late to be listed is released at once. */
  defer(release: Release, limit: number = RELEASE_LIMIT): void {
    if (this.#empty) void this.#attempt(release, limit);
    else this.#releases.add({ release, limit });
  }

  /** A part of this scope, which can be released early. */
  nest(): Scope {
    const inner = new Scope(this.clock, this.warn);
    this.#inner.add(inner);
    inner.defer(() => this.#inner.delete(inner));
    return inner;
  }

  abort(): void {
    this.#controller.abort();
    for (const inner of this.#inner) inner.abort();
  }

  /** Releases everything once, newest first. Never rejects. */
  release(): Promise<void> {
    this.#released ??= this.#releaseAll();
    return this.#released;
  }

  async #releaseAll(): Promise<void> {
    this.abort();
    for (const inner of [...this.#inner].reverse()) await inner.release();
    while (this.#releases.size > 0) {
      const newestFirst = [...this.#releases].reverse();
      this.#releases.clear();
      for (const { release, limit } of newestFirst) await this.#attempt(release, limit);
    }
    this.#empty = true;
  }

  async #attempt(release: Release, limit: number): Promise<void> {
    try {
      const work = release();
      if (work instanceof Object && "then" in work && !(await within(this.clock, limit, Promise.resolve(work)))) {
        this.warn(`A release did not finish within ${limit / 1000} s.`);
      }
    } catch (error) {
      this.warn(`A release failed: ${sanitize(messageOf(error))}`);
    }
  }
}
