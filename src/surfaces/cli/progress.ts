import type { Report } from "../../records.js";
import type { Link } from "./daemon-link.js";
import { type Scope, trees } from "./follow.js";
import { ringBell, tell } from "./output.js";
import { requestLine } from "./view/requests.js";

/** What a person sees on stderr while a command waits. */
export interface Progress {
  cancelling?: boolean;
  /** Resolves with true if the report's text has been shown on the way. */
  close(report?: Report): Promise<boolean>;
}

/** Progress for a script or a log: one line for each request in the scope, and nothing else. */
export function quietProgress(link: Link, scope: Scope): Progress {
  const closing = new AbortController();
  // Whatever breaks this breaks the command's wait too, which reports it.
  const watching = Promise.allSettled([announceRequests(link, scope, closing.signal)]);
  return {
    close(): Promise<boolean> {
      closing.abort();
      return watching.then(() => false);
    },
  };
}

async function announceRequests(link: Link, scope: Scope, signal: AbortSignal): Promise<void> {
  const announced = new Set<string>();
  for await (const { open } of trees(link, scope, signal)) {
    for (const pending of open.filter(({ request }) => !announced.has(request.id))) {
      announced.add(pending.request.id);
      tell(requestLine(pending));
      ringBell();
    }
  }
}
