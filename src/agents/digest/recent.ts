import type { Message } from "../../lifecycle/index.js";

/** Far more than a digest shows, which leaves most of a tool call out. */
const MAX_BYTES = 16 * 2 ** 20;

/** As much of a chain as a digest can use, so that a huge one is never in memory: its outline and its end. */
export function recent(chain: Iterable<Message>): Message[] {
  const kept = new Set<Message>();
  const sizes = new Map<Message, number>();
  const oldest = sizes.entries();
  let total = 0;
  for (const message of chain) {
    kept.add(message);
    if (message.kind === "prompt") continue;
    const size = JSON.stringify(message).length;
    sizes.set(message, size);
    total += size;
    while (total > MAX_BYTES && sizes.size > 1) {
      const [old, oldSize] = oldest.next().value as [Message, number];
      total -= oldSize;
      sizes.delete(old);
      // A digest tells by the outcomes which prompts are still current.
      if (old.kind !== "outcome") kept.delete(old);
    }
  }
  return [...kept];
}
