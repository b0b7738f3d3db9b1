import { BroodError } from "../failures/errors.js";
import type { Api } from "../supervisor/api.js";

const LOOKS = ["list", "read", "readBack", "show", "activity", "timeline", "agents"] as const;
const STARTS = ["spawn", "send"] as const;
const STEERS = ["promote", "cancel", "answer"] as const;

/** All that a page may call. None of it takes anything from an inbox. */
export type PageApi = Pick<Api, (typeof LOOKS | typeof STARTS | typeof STEERS)[number]>;

/** A browser has six connections to an address for all its tabs, so no poll may keep one for long. */
const LONGEST_POLL_MS = 2000;

/** The method's answer, or "again" from a poll that has nothing new yet. */
export async function callForPage(api: Api, method: string, request: object): Promise<{ value: unknown } | "again"> {
  const among = (methods: readonly string[]): boolean => methods.includes(method);
  if (![LOOKS, STARTS, STEERS].some(among)) throw new BroodError("refused", `A page cannot call "${method}".`);
  // Each method validates its own request.
  const carryOut = api[method as keyof PageApi] as (request: object, signal?: AbortSignal) => Promise<unknown>;
  // A foreground child needs a call that waits for its report, and a page makes none.
  if (!among(LOOKS)) return { value: await carryOut(among(STARTS) ? { ...request, background: true } : request) };

  const patience = AbortSignal.timeout(LONGEST_POLL_MS);
  try {
    return { value: await carryOut(request, patience) };
  } catch (error) {
    if (error === patience.reason) return "again";
    throw error;
  }
}
