import { setTimeout as sleep } from "node:timers/promises";
import type { Child, Message } from "../../records.js";
import type { Api, Listing, Requests } from "../../supervisor/api.js";
import { type Pending, pendingOf } from "../pending.js";
import type { Link } from "./daemon-link.js";

/** A place in a child's transcript, which moves on as it is read. */
export class Cursor {
  constructor(
    private readonly link: Link,
    private readonly id: string,
    private position = 0,
  ) {}

  /** To the end of what is stored, or with `follow` until the child has ended. */
  async *pages(follow: boolean, signal?: AbortSignal): AsyncGenerator<Message[]> {
    for (let more = true; more; ) {
      const page = await this.link.ask("read", { id: this.id, after: this.position, follow }, signal);
      this.position = page.position;
      more = page.more;
      yield page.messages;
    }
  }
}

/** Any child's change wakes a listing, so a busy daemon is asked only this often. */
const LISTING_PAUSE_MS = 50;

/** The listing now, and again after each change, until the signal aborts. */
export async function* listings(link: Link, request: Requests["list"], signal: AbortSignal): AsyncGenerator<Listing> {
  // A revision means something only to the daemon that gave it.
  const revisions = new WeakMap<Api, number>();
  for (;;) {
    yield await link.persist(async (api) => {
      const listing = await api.list({ ...request, after: revisions.get(api) }, signal);
      revisions.set(api, listing.revision);
      return listing;
    });
    await sleep(LISTING_PAUSE_MS, undefined, { signal });
  }
}

type Tree = { children: Child[]; open: Pending[] };

/** A listing to follow. With `roots`, only those children and their descendants count. */
export type Scope = Requests["list"] & { roots?: Iterable<string> };

/** As `listings`, with the open requests. */
export async function* trees(link: Link, { roots, ...request }: Scope, signal: AbortSignal): AsyncGenerator<Tree> {
  const family = new Set(roots);
  for await (const listing of listings(link, request, signal)) {
    for (const { id, parent } of listing.children) if (parent && family.has(parent)) family.add(id);
    const children = listing.children.filter(({ id }) => !roots || family.has(id));
    yield { children, open: await link.persist((api) => pendingOf(api, children, signal)) };
  }
}
