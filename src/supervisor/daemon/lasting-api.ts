import type { Api, MethodName, Requests } from "../api.js";
import { apiOf } from "./client.js";
import { endLease, type Link } from "./link.js";

/** These change nothing, or take only what comes back unless it is acknowledged. */
const SAFE_TO_REPEAT = new Set<MethodName>([
  ...(["show", "list", "read", "events", "requests", "usage", "search", "tasks", "diff", "jobs", "job"] as const),
  ...(["jobTasks", "status", "surveyWork", "wait", "inbox"] as const),
]);

/** One Api for all the daemons that a link meets. Each numbers its leases from 1, so they get new numbers here. */
export function lastingApi(link: Link): Api {
  const leases = new Map<number, { api: Api; lease: number }>();
  let leaseCount = 0;

  async function acknowledge({ lease, received }: Requests["acknowledge"]): Promise<void> {
    const given = leases.get(lease);
    leases.delete(lease);
    if (given) await endLease(given.api, { lease: given.lease, received });
  }

  return apiOf((name, request, signal) => {
    if (name === "acknowledge") return acknowledge(request);
    return link[SAFE_TO_REPEAT.has(name) ? "persist" : "once"](async (api) => {
      const answer: unknown = await api[name](request, signal);
      if (!(answer instanceof Object && "lease" in answer && typeof answer.lease === "number")) return answer;
      leases.set(++leaseCount, { api, lease: answer.lease });
      return { ...answer, lease: leaseCount };
    });
  });
}
