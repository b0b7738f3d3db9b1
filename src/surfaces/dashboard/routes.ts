import { BroodError } from "../../failures/errors.js";
import type { Api, MethodName } from "../../supervisor/api.js";
import { METHODS } from "../../supervisor/methods/index.js";

const LONGEST_POLL_MS = 2000;
/** A browser has six connections to an address for all its tabs. Polls beyond these give theirs back at once. */
const MOST_POLLS_HELD = 3;
let polls = 0;

/** The method's answer, or "again" from a poll that has nothing new yet. */
export async function callForPage(api: Api, method: string, request: object): Promise<{ value: unknown } | "again"> {
  const route = Object.hasOwn(METHODS, method) ? METHODS[method as MethodName].route : undefined;
  if (!route) throw new BroodError("refused", `A page cannot call "${method}".`);
  // Each method validates its own request.
  const carryOut = api[method as MethodName] as (request: object, signal?: AbortSignal) => Promise<unknown>;
  // A foreground child needs a call that waits for its report, and a page makes none.
  if (route !== "read")
    return { value: await carryOut(route === "start" ? { ...request, background: true } : request) };

  const patience = AbortSignal.timeout(++polls > MOST_POLLS_HELD ? 0 : LONGEST_POLL_MS);
  try {
    return { value: await carryOut(request, patience) };
  } catch (error) {
    if (error === patience.reason) return "again";
    throw error;
  } finally {
    polls--;
  }
}
