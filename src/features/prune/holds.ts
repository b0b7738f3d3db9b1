// The reasons why a tree is kept.
import { type Address, addressOf, type ChildRow, type Item, isTask, isWithin } from "../../lifecycle/index.js";
import type { Stores } from "../../store/child-table.js";
import { worktreeOf } from "../../worktrees/index.js";
import { strayWorktree } from "./damaged.js";

export interface Hold {
  why: "live" | "recent" | "unread" | "unmerged" | "forked" | "proposed";
  /** The child that this is about. For `forked`, the fork. */
  by: string;
  detail?: string;
}

/** Gives the function that says what in the store holds a tree. It reads each parent's inbox only once. */
export function storedHolds(
  { life: { store, live }, database }: Stores,
  before: number,
  discard: string[],
): (tree: ChildRow[]) => Hold | undefined {
  const inboxes = new Map<Address, Map<string | undefined, Item[]>>();
  const discarded = (child: ChildRow): boolean => discard.some((id) => isWithin(child, id));

  const proposed = new Set(
    database.all<{ child: string }>("SELECT child FROM proposed_children").map(({ child }) => child),
  );
  const lastActive = ({ id }: ChildRow): number => store.links(id, store.lastPosition(id) - 1)[0]?.at ?? 0;
  const mailOf = ({ id, reportsTo }: ChildRow): Item[] => [
    ...store.inbox(addressOf(id)).filter((item) => !isTask(item)),
    ...(mailBySender(reportsTo).get(id) ?? []),
  ];
  function mailBySender(inbox: Address): Map<string | undefined, Item[]> {
    const mail = inboxes.get(inbox) ?? new Map<string | undefined, Item[]>();
    for (const item of inboxes.has(inbox) ? [] : store.inbox(inbox))
      if (!mail.get(senderOf(item))?.push(item)) mail.set(senderOf(item), [item]);
    inboxes.set(inbox, mail);
    return mail;
  }

  return (tree) => {
    const first = (why: Hold["why"], holds: (child: ChildRow) => boolean): Hold | undefined => {
      const child = tree.find(holds);
      return child && { why, by: child.id };
    };
    return (
      first("live", ({ id }) => live.has(id)) ??
      first("recent", (child) => !discarded(child) && lastActive(child) > before) ??
      first("proposed", (child) => !discarded(child) && proposed.has(child.id)) ??
      // A leased item is on its way to a reader, and may yet come back.
      first("unread", (child) => mailOf(child).some(({ state }) => state === "leased" || !discarded(child)))
    );
  };
}

export function worktreeHold(stores: Stores, tree: ChildRow[]): Hold | undefined {
  const owner = tree.find((child) => worktreeOf(stores, child.id)?.stage);
  return owner && { why: "unmerged", by: owner.id };
}

export function strayHold(home: string, tree: ChildRow[]): Hold | undefined {
  const [stray] = tree.flatMap((child) => strayWorktree(home, child) ?? []);
  return stray && { why: "unmerged", by: stray.owner, detail: `its record is damaged; look in ${stray.path}` };
}

/** A fork that stays holds the tree that its history is in, whose own forks then stay too. */
export function holdSources(all: Map<string, ChildRow[]>, holds: Map<string, Hold | undefined>): void {
  const rootOf = new Map([...all.values()].flat().map(({ id, root }) => [id, root]));
  const staying = [...all.keys()].filter((root) => holds.get(root));
  for (const root of staying) {
    for (const { id, spec } of all.get(root) ?? []) {
      const source = spec.origin && rootOf.get(spec.origin.child);
      if (!source || holds.get(source)) continue;
      holds.set(source, { why: "forked", by: id });
      staying.push(source);
    }
  }
}

function senderOf({ content }: Item): string | undefined {
  if (content.type === "prompt") return undefined;
  return content.type === "report" ? content.of.child : content.from;
}
