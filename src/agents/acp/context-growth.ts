import { dig, numberAt } from "./json.js";
import { type Meter, NO_USAGE, sumOfTokens, type Tokens } from "./usage-meter.js";

/**
 * Gives the function that follows one turn of an agent which tells, after each request, only the size of its context.
 * Each request has used that many tokens. They are taken for the cheapest that they can be: all but the growth is cached.
 */
export function followContext(meter: Meter): (update: unknown) => void {
  let tokens: Tokens = NO_USAGE;
  let last: number | undefined;

  return (update) => {
    const used = dig(update, "sessionUpdate") === "usage_update" ? numberAt(update, "used") : undefined;
    if (used === undefined || used === last) return;
    tokens = sumOfTokens(tokens, { inputTokens: used, cachedReadTokens: Math.min(used, last ?? used) });
    last = used;
    meter.expect(tokens);
  };
}
