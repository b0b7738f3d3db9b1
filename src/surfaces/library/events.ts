import type { Event } from "../../features/events/index.js";
import type { Api } from "../../supervisor/api.js";
import { eventPages } from "../../supervisor/daemon/event-pages.js";

export interface EventsOptions {
  /** The `seq` of the last event that you have dealt with, or 0 for all. Without it, those that come after this call. */
  after?: number;
  job?: string;
  /** Aborting ends the iteration with the signal's reason. */
  signal?: AbortSignal;
}

export function eventsOn(api: Api, options: EventsOptions, isClosed: () => boolean): AsyncIterable<Event> {
  const { after, job, signal } = options;
  // Asked now, since a generator runs only from its first iteration, which is also where a failure is thrown.
  const start = after === undefined ? eventPages(api.events, {}, signal).next() : undefined;
  void Promise.allSettled([start]);

  async function* follow(): AsyncGenerator<Event> {
    try {
      const place: number = after ?? (await start)?.value.after;
      for await (const { events } of eventPages(api.events, { after: place, job, wait: true }, signal)) {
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
