import { availableParallelism } from "node:os";

/** Well above the cores, since a task mostly waits: for git, for the store, or to share one git with others. */
const WIDTH = Math.max(32, availableParallelism());

/** Does the task for each item, only so many at a time. Resolves or rejects only when all are over. */
export async function inParallel<Item>(items: Item[], task: (item: Item) => Promise<void>): Promise<void> {
  const left = items.values();
  const work = async (): Promise<void> => {
    for (const item of left) await task(item);
  };
  const results = await Promise.allSettled(Array.from({ length: WIDTH }, work));
  for (const result of results) if (result.status === "rejected") throw result.reason;
}
