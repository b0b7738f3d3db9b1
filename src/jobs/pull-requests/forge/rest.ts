// The requests to one repository of a forge: in pages, conditional where they can be, and within its rate limits.
import type { Octokit } from "@octokit/core";
import QuickLRU from "quick-lru";
import { BroodError, type Clock, isoTime, messageOf, printable, sleep } from "../../../lifecycle/index.js";
import { redact } from "../../../system/secrets.js";
import type { Token } from "./token.js";

export type Parameters = Record<string, unknown>;
type Headers = Record<string, string | number | undefined>;
type Answer<Data> = { data: Data; headers: Headers };
type Failure = { status?: number; response?: Answer<unknown> };

interface RestOptions {
  api: string;
  owner: string;
  repo: string;
  token: Token;
  /** The parameter that asks for a page's length. */
  pageSize: Parameters;
  /** How long the forge wants between two writes. */
  writeGap: number;
  clock: Clock;
  signal: AbortSignal;
}

/** Its code is `unavailable` if the same request may work later, though not before `retryAt`. */
export class ForgeError extends BroodError {
  status?: number;
  retryAt?: number;
}

const TIME_LIMIT = 60_000;
/** A read that fails by the forge's fault is repeated after these pauses. A write never is, since it may have been done. */
const PAUSES = [1000, 4000];
/** GitHub asks for this pause after a limit that names no time. A longer one is left to the caller. */
const MINUTE = 60_000;

export class Rest {
  readonly #cache = new QuickLRU<string, Answer<unknown>>({ maxSize: 2000 });
  #lastWrite = Number.NEGATIVE_INFINITY;
  /** When a limit lifts that has been used up. */
  #limitedUntil = 0;

  private constructor(
    private readonly octokit: Octokit,
    readonly options: RestOptions,
  ) {}

  static async open(options: RestOptions): Promise<Rest> {
    const { Octokit } = await import("@octokit/core");
    const silent = (): void => undefined;
    const log = { debug: silent, info: silent, warn: silent, error: silent };
    return new Rest(new Octokit({ baseUrl: options.api, userAgent: "broodkit", log }), options);
  }

  /** A route that does not begin with a slash is below the repository's own. */
  async get<Data>(route: string, parameters: Parameters = {}): Promise<Data> {
    return (await this.#read<Data>(route, parameters)).data;
  }

  /** Gives nothing where the forge answers with one of these statuses. */
  async getUnless<Data>(statuses: number[], route: string, parameters: Parameters = {}): Promise<Data | undefined> {
    return this.get<Data>(route, parameters).catch((error: unknown) => {
      const isExpected = error instanceof ForgeError && !error.retryAt && statuses.includes(error.status ?? 0);
      return isExpected ? undefined : Promise.reject(error);
    });
  }

  /**
   * The items of a list, which an answer may have as its `field`, up to the page that has `enough`. Pages are asked for
   * by number, so that the token follows no address that an answer gives.
   */
  async list<Item>(
    route: string,
    parameters: Parameters = {},
    { field, enough }: { field?: string; enough?: (last: Item) => boolean } = {},
  ): Promise<Item[]> {
    const items: Item[] = [];
    for (let page = 1; ; page++) {
      const query = { ...parameters, ...this.options.pageSize, page };
      const { data, headers } = await this.#read<Record<string, unknown>>(route, query);
      const more = ((field ? data[field] : data) ?? []) as Item[];
      items.push(...more);
      const hasNext = /rel="next"/.test(`${headers.link}`) || Number(headers["x-total-count"]) > items.length;
      if (!hasNext || more.length === 0 || enough?.(more.at(-1) as Item)) return items;
    }
  }

  /** A text that may be long, such as a log. Fetch takes the token off a request that is sent on to another host. */
  async stream(route: string, parameters: Parameters): Promise<ReadableStream> {
    const request = { parseSuccessResponseBody: false };
    return (await this.#request<ReadableStream>("GET", route, { ...parameters, request })).data;
  }

  async write<Data>(method: "POST" | "PATCH", route: string, parameters: Parameters): Promise<Data> {
    const { clock, signal, writeGap } = this.options;
    await sleep(clock, this.#lastWrite + writeGap - clock.now(), signal);
    const writing = this.#request<Data>(method, route, parameters);
    return (await writing.finally(() => (this.#lastWrite = clock.now()))).data;
  }

  /** An answer of "not modified" does not count against GitHub's limit. */
  async #read<Data>(route: string, parameters: Parameters): Promise<Answer<Data>> {
    const key = JSON.stringify([route, parameters]);
    const known = this.#cache.get(key) as Answer<Data> | undefined;
    const headers = known && { "if-none-match": known.headers.etag };
    const answer = await this.#request<Data>("GET", route, { ...parameters, headers }, known);
    if (!(answer.data instanceof Object))
      throw new ForgeError(
        "usage",
        `${this.options.api} does not answer as a forge does. Check the setting forge.url.`,
      );
    if (answer.headers.etag) this.#cache.set(key, answer);
    return answer;
  }

  async #request<Data>(method: string, route: string, given: Parameters, known?: Answer<Data>): Promise<Answer<Data>> {
    const { clock, signal, token } = this.options;
    for (let tries = 0; ; tries++) {
      if (this.#limitedUntil - clock.now() > MINUTE) throw this.#limited();
      await sleep(clock, this.#limitedUntil - clock.now(), signal);
      try {
        return await this.#send<Data>(method, route, given);
      } catch (error) {
        signal.throwIfAborted();
        const { status = 500, response } = error as Failure;
        if (status === 304 && known) return known;
        const isLimited = this.#noteLimit(response?.headers, status, messageOf(error));
        const pause = PAUSES[tries];
        if (isLimited && pause === undefined) throw this.#limited();
        if (isLimited || (status === 401 && tries === 0 && (await token.renew()))) continue;
        if (status < 500 || method !== "GET" || pause === undefined) throw this.#failure(status, error);
        await sleep(clock, pause, signal);
      }
    }
  }

  async #send<Data>(method: string, route: string, { headers, request, ...given }: Parameters): Promise<Answer<Data>> {
    const { owner, repo, token, signal } = this.options;
    // Not AbortSignal.timeout, which Node 20 may collect while AbortSignal.any still listens to it.
    const overdue = new AbortController();
    const timer = setTimeout(() => overdue.abort(new Error("it did not answer in time")), TIME_LIMIT);
    const isOfRepository = !route.startsWith("/");
    try {
      const answer = await this.octokit.request(
        `${method} ${isOfRepository ? `/repos/{owner}/{repo}/${route}` : route}`,
        {
          ...(isOfRepository && { owner, repo }),
          ...given,
          headers: { ...(headers as Headers), authorization: `token ${token.value}` },
          request: { ...(request as Parameters), signal: AbortSignal.any([signal, overdue.signal]) },
        },
      );
      this.#noteLimit(answer.headers);
      return answer;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Notes when the next request may be sent. Gives whether this one was refused for a rate limit. */
  #noteLimit(headers: Headers = {}, status = 200, message = ""): boolean {
    const now = this.options.clock.now();
    const isSpent = `${headers["x-ratelimit-remaining"]}` === "0";
    const after = Number(headers["retry-after"]) * 1000;
    const isRefused = status === 429 || (status === 403 && (isSpent || after > 0 || /rate limit/i.test(message)));
    const reset = isSpent ? Number(headers["x-ratelimit-reset"]) * 1000 : 0;
    if (after > 0) this.#limitedUntil = now + after;
    else if (reset > now) this.#limitedUntil = reset;
    else if (isRefused) this.#limitedUntil = now + MINUTE;
    return isRefused;
  }

  #limited(): ForgeError {
    const until = isoTime(this.#limitedUntil);
    const message = `${this.options.api} takes no more requests from this token until ${until}. Run this again then.`;
    return Object.assign(new ForgeError("unavailable", message), { retryAt: this.#limitedUntil });
  }

  #failure(status: number, error: unknown): ForgeError {
    const { api, owner, repo, token } = this.options;
    const said = redact(printable(messageOf(error)), [token.value])
      .replace(/\s+/g, " ")
      .slice(0, 300);
    const messages: Record<number, string> = {
      401: `${api} does not accept the token from ${token.source}, which may have expired. Give it a new one.`,
      403: `${api} does not let the token from ${token.source} do that (${said}). It needs to write to ${owner}/${repo} and its pull requests.`,
      404: `${api} shows the token from ${token.source} no such thing in ${owner}/${repo}. Check the remote, and the token's rights.`,
    };
    const failure =
      status >= 500
        ? new ForgeError("unavailable", `${api} is down or cannot be reached (${said}). Run this again later.`)
        : new ForgeError("refused", messages[status] ?? `${api} refused that: ${said}`);
    return Object.assign(failure, { status });
  }
}
