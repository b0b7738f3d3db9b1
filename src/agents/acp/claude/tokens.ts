import QuickLRU from "quick-lru";
import { dig, numberAt, textAt } from "../json.js";
import type { Meter } from "../usage-meter.js";

interface Tokens {
  inputTokens: number;
  outputTokens: number;
}

const NONE: Tokens = { inputTokens: 0, outputTokens: 0 };
const MOST_REMEMBERED = 100;

/**
 * Gives the function that meters one turn from Claude's raw messages. The reply comes too late for a budget, and has no
 * tokens if it is an error. A request's own count can be short of output, which the `result` after it puts right.
 */
export function countTokens(meter: Meter): (message: unknown) => void {
  let finished = NONE;
  /** What has been spent since the last result. */
  let pending = NONE;
  /** The latest requests since then, by id: each block of one answer repeats its count. */
  const requests = new QuickLRU<string | undefined, Tokens>({ maxSize: MOST_REMEMBERED });

  return (message) => {
    if (dig(message, "type") === "assistant") {
      const [id, tokens] = [textAt(message, "message", "id"), tokensIn(dig(message, "message", "usage"))];
      pending = add(add(pending, tokens), requests.get(id) ?? NONE, -1);
      requests.set(id, tokens);
    } else if (dig(message, "type") === "result") {
      finished = add(finished, tokensIn(dig(message, "usage")));
      pending = NONE;
      requests.clear();
    }
    meter.setTurnTokens(add(finished, pending));
  };
}

function tokensIn(usage: unknown): Tokens {
  const of = (key: string): number => numberAt(usage, key) ?? 0;
  return {
    inputTokens: of("input_tokens") + of("cache_read_input_tokens") + of("cache_creation_input_tokens"),
    outputTokens: of("output_tokens"),
  };
}

function add(a: Tokens, b: Tokens, sign = 1): Tokens {
  return { inputTokens: a.inputTokens + sign * b.inputTokens, outputTokens: a.outputTokens + sign * b.outputTokens };
}
