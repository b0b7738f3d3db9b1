import type { Child, Report } from "../../lifecycle/records.js";
import type { Link } from "./daemon-link.js";
import { listings } from "./follow.js";
import { tell } from "./output.js";
import { approvalLine } from "./view/children.js";

/** What a person sees on stderr while a command waits. */
export interface Progress {
  cancelling(): void;
  /** Resolves with whether the report's text has been shown on the way. */
  close(report?: Report): Promise<boolean>;
}

/** Progress for a script or a log: one line for each permission request under the child, and nothing else. */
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

export interface PermissionRequest {
  id: string;
  child: Child;
}

export function openRequests(children: Child[]): PermissionRequest[] {
  return children.flatMap((child: Child) => (child.waiting?.request ? [{ id: child.waiting.request, child }] : []));
}

async function announceRequests(link: Link, under: string, signal: AbortSignal): Promise<void> {
  const announced = new Set<string>();
  for await (const { children } of listings(link, { under }, signal)) {
    for (const { id, child } of openRequests(children)) {
      if (!announced.has(id)) tell(approvalLine(child));
      announced.add(id);
    }
  }
}
