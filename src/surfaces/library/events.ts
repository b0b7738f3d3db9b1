import type { Event } from "../../features/events/index.js";
import type { Api } from "../../supervisor/api.js";
import { eventPages, nextPage } from "../../supervisor/daemon/event-pages.js";

export interface EventsOptions {
  /** The `seq` of the last event that you have dealt with, or 0 for all. Without it, those that come after this call. */
  after?: number;
  job?: string;
  /** Aborting ends the iteration with the signal's reason. */
  signal?: AbortSignal;
}

export function eventsOn(
  api: Api,
  { after, job, signal }: EventsOptions,
  isClosed: () => boolean,
): AsyncIterable<Event> {
  // Asked now, since a generator runs only from its first iteration, which is also where a failure is thrown.
  const start = Promise.allSettled([after === undefined ? nextPage(api.events, {}, signal) : { after }]);

  async function* follow(): AsyncGenerator<Event> {
    try {
      const [place] = await start;
      if (place.status === "rejected") throw place.reason;
      for await (const { events } of eventPages(api.events, { after: place.value.after, job, wait: true }, signal)) {
        for (const event of events) {
          signal?.throwIfAborted();
          yield event;
        }
      }
    } catch (error) {
      if (!isClosed()) throw error;
    }
  }
  return follow();
}
