import QuickLRU from "quick-lru";
import { dig, isRecord, textAt } from "../json.js";
import { type Meter, NO_USAGE, sumOfTokens, type TokenFields, type Tokens, tokensIn } from "../usage-meter.js";

const OF_REQUEST: TokenFields = {
  input: "input_tokens",
  output: ["output_tokens"],
  read: "cache_read_input_tokens",
  written: "cache_creation_input_tokens",
  cacheIsApart: true,
};
const OF_MODEL: TokenFields = { read: "cacheReadInputTokens", written: "cacheCreationInputTokens", cacheIsApart: true };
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
      const tokens = tokensIn(dig(message, "message", "usage"), OF_REQUEST);
      pending = sumOfTokens(sumOfTokens(pending, tokens), requests.get(id) ?? NO_USAGE, -1);
      requests.set(id, tokens);
    } else if (dig(message, "type") === "result") {
      finished = sumOfTokens(finished, tokensIn(dig(message, "usage"), OF_REQUEST));
      pending = NO_USAGE;
      requests.clear();
    }
    meter.setTurnTokens(sumOfTokens(finished, pending));
    if (dig(message, "type") === "result") meter.raiseTo(sessionTokens(dig(message, "modelUsage")));
  };
}

/** Only these running totals, one for each model, have the requests outside the main loop, such as a compaction's. */
function sessionTokens(byModel: unknown): Tokens {
  const totals = Object.values(isRecord(byModel) ? byModel : {});
  return totals.reduce<Tokens>((sum, total) => sumOfTokens(sum, tokensIn(total, OF_MODEL)), NO_USAGE);
}
