// The methods that page through a transcript.
import { z } from "zod";
import { id } from "../../features/feature.js";
import { checkWait, lendSlot, type Message, readPage } from "../../lifecycle/index.js";
import { method } from "../call.js";

export interface Page {
  messages: Message[];
  /** The `after` of the next page. */
  position: number;
  /** Whether reading on can give more: the page was full, or the reader follows a child that is still live. */
  more: boolean;
}

const LINKS_READ_BACK = 500;

/** With `follow`, and while the child is live, it answers only once there is something to read. */
export const read = method({
  input: z.strictObject({ id, after: z.number().int().min(0).optional(), follow: z.boolean().optional() }),
  access: "tree",
  route: "read",
  async handle({ life, actor, find, signal }, request): Promise<Page> {
    const { after = 0, follow = false } = request;
    const by = actor();
    const { id } = find(request.id);
    const following = (): boolean => follow && life.live.has(id);
    if (following()) checkWait(life, id, by);
    const ready = (): true | undefined => !following() || life.store.lastPosition(id) > after || undefined;
    if (!ready()) await lendSlot(life, by, undefined, () => life.changes.until(`transcript:${id}`, ready, signal));
    const page = readPage(life.store, id, after);
    return { ...page, more: following() || life.store.lastPosition(id) > page.position };
  },
});

/** The page that ends at position `upTo`, or with the last message. `more` says whether there are earlier ones. */
export const readBack = method({
  input: z.strictObject({ id, upTo: z.int().min(0).optional() }),
  access: "tree",
  route: "read",
  handle({ life, find }, request): Page {
    const { id } = find(request.id);
    const end = Math.min(request.upTo ?? Number.POSITIVE_INFINITY, life.store.lastPosition(id));
    // A page is bounded in size too, so large messages take several to reach the end.
    for (let after = Math.max(0, end - LINKS_READ_BACK); ; ) {
      const { messages, position } = readPage(life.store, id, after);
      if (position >= end) return { messages: messages.slice(0, end - after), position: end, more: after > 0 };
      after = position;
    }
  },
});
