import type { Request } from "../features/events/index.js";
import type { Child } from "../records.js";
import type { Api } from "../supervisor/api.js";

/** An open request, and who asks. */
export interface Pending {
  request: Request;
  child: Child;
}

/** All that these children have open, oldest first. A child's `waiting` names only the first. */
export async function pendingOf(api: Api, children: Child[], signal?: AbortSignal): Promise<Pending[]> {
  if (!children.some(({ waiting }) => waiting?.request)) return [];
  const byId = new Map(children.map((child) => [child.id, child]));
  return (await api.requests({}, signal)).flatMap((request) => {
    const child = byId.get(request.child);
    return child ? { request, child } : [];
  });
}
