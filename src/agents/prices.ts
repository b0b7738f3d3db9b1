import { createRequire } from "node:module";
import type * as Prices from "@pydantic/genai-prices";

/** The input counts all that the model read, so the cached tokens are a part of it. */
export interface PricedTokens {
  inputTokens?: number;
  outputTokens?: number;
  cachedReadTokens?: number;
  cachedWriteTokens?: number;
}

/** No model has a higher price for a request with this much input. */
const SHORT_REQUEST = 30_000;

let library: typeof Prices | undefined;

/**
 * What these tokens cost in dollars at the model's list price, or nothing if that is unknown. A long request may cost
 * more for each token, which a sum of many requests must not be taken for. Only the library's bundled prices are used.
 */
export function priceOf(model: string | undefined, tokens: PricedTokens, isOneRequest = false): number | undefined {
  if (!model) return undefined;
  const { inputTokens = 0, outputTokens = 0, cachedReadTokens = 0, cachedWriteTokens = 0 } = tokens;
  if (![inputTokens, outputTokens].every((count) => Number.isFinite(count) && count >= 0)) return undefined;
  const parts = isOneRequest ? 1 : Math.max(1, Math.ceil(inputTokens / SHORT_REQUEST));
  const input = inputTokens / parts;
  const read = Math.min(input, cachedReadTokens / parts);
  const written = Math.min(Math.floor(input - read), cachedWriteTokens / parts);
  const usage = {
    input_tokens: input,
    output_tokens: outputTokens / parts,
    cache_read_tokens: read,
    cache_write_tokens: written,
  };
  // A price is needed in the step in which its tokens are counted, so the library cannot be awaited.
  library ??= createRequire(import.meta.url)("@pydantic/genai-prices") as typeof Prices;
  for (const [name, providerId] of releasesOf(model).flatMap(namesOf)) {
    const price = library.calcPrice(usage, name, { providerId });
    if (price && Object.keys(price.model_price).length > 0) return price.total_price * parts;
  }
  return undefined;
}

export function hasPrice(model: string | undefined): boolean {
  return priceOf(model, {}) !== undefined;
}

/** An agent's usual model can be newer than the prices. The releases before it stand in: for gpt-6.2-sol, 6.1 and then 6. */
function releasesOf(model: string): string[] {
  const [, before, minor = "0", after] = /^(.*?\d)\.(\d)(?![\db])(.*)$/s.exec(model) ?? [];
  if (before === undefined) return [model];
  const earlier = Array.from({ length: Number(minor) }, (_, at) => `${before}.${at}${after}`);
  return [model, ...earlier.reverse(), `${before}${after}`];
}

/** Agents write a model as `provider/name`, `name[effort]` or `name(protocol)`. The library knows Qwen's only as resold. */
function namesOf(model: string): [name: string, provider?: string][] {
  const plain = model.replace(/[[(].*/s, "").replace(/.*\|/s, "");
  const [first = "", ...rest] = plain.split("/");
  const last = rest.at(-1) ?? first;
  const names: [string, string?][] = rest.length > 0 ? [[rest.join("/"), first], [last]] : [[last]];
  return /^qwen/i.test(last) ? [...names, [`qwen/${last}`, "openrouter"]] : names;
}
