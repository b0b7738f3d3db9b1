import QuickLRU from "quick-lru";
import { dig, textAt } from "../json.js";
import { type Meter, NO_USAGE, sumOfTokens, type Tokens, tokensIn } from "../usage-meter.js";

const INPUT = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
const OUTPUT = ["output_tokens"];
const MOST_REMEMBERED = 100;

/**
 * Gives the function that meters one turn from Claude's raw messages. The reply comes too late for a budget, and has no
 * tokens if it is an error. A request's own count can be short of output, which the `result` after it puts right.
 */
export function countTokens(meter: Meter): (message: unknown) => void {
  let finished: Tokens = NO_USAGE;
  /** What has been spent since the last result. */
  let pending: Tokens = NO_USAGE;
  /** The latest requests since then, by id: each block of one answer repeats its count. */
  const requests = new QuickLRU<string | undefined, Tokens>({ maxSize: MOST_REMEMBERED });

  return (message) => {
    if (dig(message, "type") === "assistant") {
      const id = textAt(message, "message", "id");
      const tokens = tokensIn(dig(message, "message", "usage"), INPUT, OUTPUT);
      pending = sumOfTokens(sumOfTokens(pending, tokens), requests.get(id) ?? NO_USAGE, -1);
      requests.set(id, tokens);
    } else if (dig(message, "type") === "result") {
      finished = sumOfTokens(finished, tokensIn(dig(message, "usage"), INPUT, OUTPUT));
      pending = NO_USAGE;
      requests.clear();
    }
    meter.setTurnTokens(sumOfTokens(finished, pending));
  };
}
