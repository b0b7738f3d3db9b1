// The worktrees of a branch's next checks, which are made and set up before the commits that they are for exist.
import { addAbortListener } from "node:events";
import { perSupervisor } from "../../features/feature.js";
import { abortable } from "../../lifecycle/index.js";
import { Git, withoutRepository } from "../../system/git.js";
import { moveWorktree } from "../../worktrees/index.js";
import { STOP_LIMIT } from "../attempts.js";
import type { CheckFailure } from "./flakes.js";
import { conditionsOf, inScratch, runOnCommit, type Scratch, type ScratchCommand, type Site } from "./scratch.js";

type Order = { site: Site; commit: string; command: ScratchCommand };

/** Nothing, if the worktree cannot serve for that commit. */
type Served = { failure?: CheckFailure } | undefined;

/** It serves one check, and is then removed. */
interface Spare {
  use(order: Order): Promise<Served>;
  discard(): Promise<void>;
}

/** The children that will need a check under the same conditions, and the spares for them, oldest first. */
type Demand = { children: Set<string>; spares: Spare[] };

/** With two, a check that follows at once on the start of another does not wait for its setup. */
const MOST_SPARES = 2;

const demandsOf = perSupervisor(() => new Map<string, Demand>());

/** Keeps a spare for the site's authors until their scope is released. It is made from the commit that `base` gives. */
export function keepSpare(site: Site, base: () => Promise<string>): void {
  const key = keyOf(site);
  const [demands, [author]] = [demandsOf(site.core), site.authors];
  const demand = (key && demands.get(key)) || { children: new Set<string>(), spares: [] };
  if (!key || !author || demand.children.has(author.id)) return;
  demands.set(key, demand);
  demand.children.add(author.id);
  if (demand.spares.length < Math.min(MOST_SPARES, demand.children.size)) demand.spares.push(makeSpare(site, base));
  site.scope.defer(() => {
    demand.children.delete(author.id);
    if (demand.children.size === 0) demands.delete(key);
    return Promise.all(demand.spares.splice(demand.children.size).map(({ discard }) => discard()));
  }, STOP_LIMIT);
}

/** As `runOnCommit`, but in the spare if that will do. The next spare is made meanwhile, if anyone else will need it. */
export async function runInSpare(
  site: Site,
  commit: string,
  command: ScratchCommand,
): Promise<CheckFailure | undefined> {
  const demand = demandsOf(site.core).get(keyOf(site) ?? "");
  const spare = demand?.spares.shift();
  if (!demand || !spare) return runOnCommit(site, commit, command);
  const others = [...demand.children].filter((child) => !site.authors.some(({ id }) => id === child));
  if (others.length > demand.spares.length) demand.spares.push(makeSpare(site, async () => commit));
  const result = await spare.use({ site, commit, command });
  return result ? result.failure : runOnCommit(site, commit, command);
}

/** Without a setup, a worktree is quickly made, and none is kept. */
function keyOf(site: Site): string | undefined {
  const conditions = conditionsOf(site);
  return conditions.setup && JSON.stringify([conditions, withoutRepository(site.env)]);
}

function makeSpare(like: Site, base: () => Promise<string>): Spare {
  const scope = like.core.scope.nest();
  const site = { ...like, scope };
  let place: (order: Order) => void;
  const ordered = new Promise<Order>((resolve) => {
    place = resolve;
  });

  async function prepareAndServe(): Promise<Served> {
    const from = await base();
    const serve = async ({ path, setupFailure, isInput, run }: Scratch): Promise<Served> => {
      if (setupFailure) return undefined;
      const order = await abortable(ordered, scope.signal);
      site.authors = order.site.authors;
      const isMoved = await moveWorktree(
        Git.atTop(path, withoutRepository(site.env), scope.signal),
        from,
        order.commit,
        isInput,
      );
      return isMoved ? { failure: await run(order.command) } : undefined;
    };
    return inScratch(site, from, serve, true);
  }
  // Whatever has gone wrong here goes wrong again in a new worktree, where it is reported.
  const served = prepareAndServe()
    .catch(() => undefined)
    .finally(() => scope.release());

  return {
    async use(order) {
      const stopping = addAbortListener(order.site.scope.signal, () => scope.abort());
      place(order);
      return served.finally(() => stopping[Symbol.dispose]());
    },
    async discard() {
      scope.abort();
      await served;
    },
  };
}
