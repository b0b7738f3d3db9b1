import type { Report } from "../../records.js";
import { pendingOf } from "../pending.js";
import type { Link } from "./daemon-link.js";
import { listings } from "./follow.js";
import { ringBell, tell } from "./output.js";
import { requestLine } from "./view/requests.js";

/** What a person sees on stderr while a command waits. */
export interface Progress {
  cancelling(): void;
  /** Resolves with whether the report's text has been shown on the way. */
  close(report?: Report): Promise<boolean>;
}

/** Progress for a script or a log: one line for each request under the child, and nothing else. */
export function quietProgress(link: Link, id: string): Progress {
  const closing = new AbortController();
  // Whatever breaks this breaks the command's wait too, which reports it.
  const watching = Promise.allSettled([announceRequests(link, id, closing.signal)]);
  return {
    cancelling: (): void => undefined,
    async close(): Promise<boolean> {
      closing.abort();
      await watching;
      return false;
    },
  };
}

async function announceRequests(link: Link, under: string, signal: AbortSignal): Promise<void> {
  const announced = new Set<string>();
  for await (const { children } of listings(link, { under }, signal)) {
    for (const pending of await link.persist((api) => pendingOf(api, children, signal))) {
      if (announced.has(pending.request.id)) continue;
      announced.add(pending.request.id);
      tell(requestLine(pending));
      ringBell();
    }
  }
}
