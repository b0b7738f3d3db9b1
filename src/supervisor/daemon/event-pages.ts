import { setTimeout as sleep } from "node:timers/promises";
import type { Answers, Api, Requests } from "../api.js";
import { DaemonLost } from "./client.js";

const PAUSE_MS = 250;

type Query = Requests["events"];
type Page = Answers["events"];

/**
 * The log's pages, to its end or with `wait` for ever. The reader keeps the place, so it misses and repeats nothing
 * however many daemons die. The next page is asked for only when this one has been dealt with.
 */
export async function* eventPages(ask: Api["events"], query: Query, signal?: AbortSignal): AsyncGenerator<Page> {
  let page: Page | undefined;
  while (query.wait || !page || page.more) {
    try {
      page = await ask({ ...query, after: page?.after ?? query.after }, signal);
      yield page;
    } catch (error) {
      if (!(error instanceof DaemonLost)) throw error;
      await sleep(PAUSE_MS);
    }
  }
}
