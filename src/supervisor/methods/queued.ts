import { z } from "zod";
import { id } from "../../features/feature.js";
import { addressOf, type Item, isTask, unread } from "../../lifecycle/index.js";
import { method } from "../call.js";

export interface QueuedItem {
  id: string;
  type: Item["content"]["type"];
  /** The child that it comes from, unless it is a follow-up. */
  from?: string;
  /** Empty for a report, which its own child shows. */
  text: string;
}

const MOST_ITEMS = 50;
const LONGEST_TEXT = 4000;

/** The first items that wait for a child's next turn. It takes none of them. */
export const queued = method({
  input: z.strictObject({ id }),
  access: { only: "person", act: "reads another's inbox" },
  route: "read",
  handle({ life, find }, request): QueuedItem[] {
    const items = unread(life.store, addressOf(find(request.id).id)).filter((item) => !isTask(item));
    return items.slice(0, MOST_ITEMS).map(({ id, content }) => {
      if (content.type === "report") return { id, type: "report", from: content.of.child, text: "" };
      const text = content.text.length > LONGEST_TEXT ? `${content.text.slice(0, LONGEST_TEXT)}…` : content.text;
      return { id, type: content.type, text, ...(content.type === "message" && { from: content.from }) };
    });
  },
});
