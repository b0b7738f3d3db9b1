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
  /** Since the last result, by id: each block of one answer repeats its count. */
  const requests = new Map<string | undefined, Tokens>();
  /** Since the last result too, but too old to be repeated. */
  let earlier = NONE;

  return (message) => {
    if (dig(message, "type") === "assistant") {
      requests.set(textAt(message, "message", "id"), tokensIn(dig(message, "message", "usage")));
    } else if (dig(message, "type") === "result") {
      finished = add(finished, tokensIn(dig(message, "usage")));
      requests.clear();
      earlier = NONE;
    }
    for (const [id, tokens] of [...requests].slice(0, -MOST_REMEMBERED)) {
      earlier = add(earlier, tokens);
      requests.delete(id);
    }
    meter.setTurnTokens([earlier, ...requests.values()].reduce(add, finished));
  };
}

function tokensIn(usage: unknown): Tokens {
  const of = (key: string): number => numberAt(usage, key) ?? 0;
  return {
    inputTokens: of("input_tokens") + of("cache_read_input_tokens") + of("cache_creation_input_tokens"),
    outputTokens: of("output_tokens"),
  };
}

function add(a: Tokens, b: Tokens): Tokens {
  return { inputTokens: a.inputTokens + b.inputTokens, outputTokens: a.outputTokens + b.outputTokens };
}
