import { setTimeout as sleep } from "node:timers/promises";
import type { Answers, Api, Requests } from "../api.js";
import { DaemonLost } from "./calls.js";

const PAUSE_MS = 250;

/**
 * The log's pages, to its end or with `wait` for ever. The reader keeps the place, so it misses and repeats nothing
 * however many daemons die. The next page is asked for only when this one has been dealt with.
 */
export async function* eventPages(
  ask: Api["events"],
  request: Requests["events"],
  signal?: AbortSignal,
): AsyncGenerator<Answers["events"]> {
  let page: Answers["events"] | undefined;
  while (request.wait || !page || page.more) {
    page = await nextPage(ask, { ...request, after: page?.after ?? request.after }, signal);
    yield page;
  }
}

export async function nextPage(
  ask: Api["events"],
  request: Requests["events"],
  signal?: AbortSignal,
): Promise<Answers["events"]> {
  for (;;) {
    try {
      return await ask(request, signal);
    } catch (error) {
      if (!(error instanceof DaemonLost)) throw error;
      await sleep(PAUSE_MS);
    }
  }
}
