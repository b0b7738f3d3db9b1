// The methods that page through a transcript.
import { readPage } from "../../lifecycle/transcript.js";
import { blocking, checkWait } from "../../lifecycle/waiting.js";
import { find } from "../access.js";
import type { Page } from "../api.js";
import type { Call } from "../caller.js";
import type { Parsed } from "../requests.js";

const LINKS_READ_BACK = 500;

export async function read({ life, caller, signal }: Call, request: Parsed["read"]): Promise<Page> {
  const { after = 0, follow = false } = request;
  const by = caller.actor();
  const { id } = find(life, request.id, by);
  const following = (): boolean => follow && life.live.has(id);
  if (following()) checkWait(life, id, by);
  const ready = (): true | undefined => !following() || life.store.lastPosition(id) > after || undefined;
  await blocking(life, by, undefined, ready, () => life.changes.until(`transcript:${id}`, ready, signal));
  const page = readPage(life.store, id, after);
  return { ...page, more: following() || life.store.lastPosition(id) > page.position };
}

export async function readBack({ life, caller }: Call, request: Parsed["readBack"]): Promise<Page> {
  const { id } = find(life, request.id, caller.actor());
  const end = Math.min(request.upTo ?? Number.POSITIVE_INFINITY, life.store.lastPosition(id));
  // A page is bounded in size too, so large messages take several to reach the end.
  for (let after = Math.max(0, end - LINKS_READ_BACK); ; ) {
    const { messages, position } = readPage(life.store, id, after);
    if (position >= end) return { messages: messages.slice(0, end - after), position: end, more: after > 0 };
    after = position;
  }
}
