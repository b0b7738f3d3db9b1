import { exclusively } from "./mutex.js";

type Batch = { items: unknown[]; result: Promise<unknown> };

const gathering = new Map<string, Batch>();

/**
 * Serves all who come with one key at the same time by one call of `job`. While a call is under way the next one gathers
 * its items, so nobody gets an answer that is older than the question. Gives where the caller's own items stood.
 */
export async function together<Item, Result>(
  key: string,
  items: Item[],
  job: (all: Item[]) => Promise<Result>,
): Promise<{ result: Result; offset: number }> {
  const batch: Batch = gathering.get(key) ?? {
    items: [],
    result: exclusively(key, () => {
      gathering.delete(key);
      return job(batch.items as Item[]);
    }),
  };
  gathering.set(key, batch);
  const offset = batch.items.length;
  for (const item of items) batch.items.push(item);
  return { result: (await batch.result) as Result, offset };
}
