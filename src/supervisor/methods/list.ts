import { z } from "zod";
import { id } from "../../features/feature.js";
import type { Address, Child, ChildRow, Lifecycle, Report } from "../../lifecycle/index.js";
import { addressOf, isLive, isWithin, reportOf } from "../../lifecycle/index.js";
import { inbox, method } from "../call.js";
import { view } from "../child-record.js";

export interface Shown {
  child: Child;
  /** The start of its first prompt. */
  task: string;
  /** Of its last run that has ended. */
  report?: Report;
}

export interface Listing {
  /** Oldest first, so a parent comes before its children. */
  children: Child[];
  /** The start of each child's first prompt, by id. */
  tasks: Record<string, string>;
  revision: number;
}

export const show = method({
  input: z.strictObject({ id, inbox }),
  access: "tree",
  route: "read",
  handle(call, request): Shown {
    const child = call.find(request.id);
    return { child: view(call, child), task: child.task, report: lastReport(call.life, child) };
  },
});

export const list = method({
  input: z.strictObject({
    /** Ended children too. */
    all: z.boolean().optional(),
    /** Only this child and its descendants. */
    under: id.optional(),
    /** Only the caller's own children and their descendants. */
    mine: z.boolean().optional(),
    inbox,
    /** Answer only once some child has changed since this revision. */
    after: z.number().optional(),
  }),
  access: "tree",
  route: "read",
  async handle(call, { all = false, under, mine, after }): Promise<Listing> {
    const { life, actor, find, signal } = call;
    const by = actor();
    const reference = under ?? (by.child && life.child(by.child).root);
    const top = reference === undefined ? undefined : find(reference);
    await life.changes.until("tree", () => life.changes.revision !== after || undefined, signal);
    const rows = mine
      ? rowsBelow(life, by.address).filter(({ state }) => all || isLive(state))
      : listRows(life, all, top);
    return {
      children: rows.map((row) => view(call, row)),
      tasks: Object.fromEntries(rows.map(({ id, task }) => [id, task])),
      revision: life.changes.revision,
    };
  },
});

function lastReport(life: Lifecycle, { id, state, run }: ChildRow): Report | undefined {
  const ended = isLive(state) ? run - 1 : run;
  return ended > 0 ? reportOf(life.store, { child: id, run: ended }) : undefined;
}

/** The live children, or all; everywhere, or from `top` down. */
function listRows(life: Lifecycle, all: boolean, top: ChildRow | undefined): ChildRow[] {
  if (!top) return life.store.children(all ? "all" : "live");
  return life.store.children({ root: top.root }).filter((row) => isWithin(row, top.id) && (all || isLive(row.state)));
}

/** An inbox's own children, each followed by its descendants. */
function rowsBelow(life: Lifecycle, inbox: Address): ChildRow[] {
  return life.store.children({ reportsTo: inbox }).flatMap((row) => [row, ...rowsBelow(life, addressOf(row.id))]);
}
