import { statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { checkoutOf } from "../../config/project.js";
import type { ChildRow } from "../../lifecycle/index.js";
import { hasReftable } from "../../system/git.js";
import type { Confine } from "../../system/launch.js";
import { realPath } from "../../system/paths.js";
import { resultsFolder, type Worktree, worktreeAround } from "../../worktrees/index.js";
import { isGivenSlashCommand } from "../children.js";
import { type Core, defineFeature, option, perSupervisor } from "../feature.js";
import type { Bounds } from "./bounds.js";
import { boundsIn, boundsOf, directoryOf, planBounds, requireFittingAgent, strictest } from "./bounds.js";
import { confine } from "./confine.js";
import { confineOwnGit, WORKTREE_BOUNDS } from "./own-git.js";
import { planRepository } from "./repository.js";
import { StandIns } from "./sign-in.js";
import { socketFor } from "./socket.js";

export { boundsOf } from "./bounds.js";
export { guardCall, guardSpawn, mayReadFor } from "./guard.js";
export { restoreAfterCrash } from "./protect.js";

/** Confines a child's processes, and those of its descendants, to its own directory. */
export const sandbox = defineFeature({
  options: {
    sandbox: option(z.boolean(), {
      flag: "--sandbox",
      help: "let it write only its own directory, and hide your secrets from it",
      negation: "run it unconfined, whatever the settings say",
    }),
  },
  migrations: { 3: WORKTREE_BOUNDS.definition },
  hooks: (core) => ({
    plan(draft) {
      draft.keep(planBounds(core, draft));
      planRepository(core, draft);
    },
    runStarted: confineOwnGit(core),
    configureSession({ child }, terms) {
      requireFittingAgent(child);
      const bounds = boundsOf(child);
      if (!bounds || isGivenSlashCommand(child)) return;
      const directory = directoryOf(core, child);
      terms.instructions.push(briefing(directory, bounds, worktreeAround(core, directory)));
    },
    describe: (child) => boundsOf(child) && { sandbox: true },
  }),
});

/** What holds a process that runs these children's work, in their directory or else in a `scratch` worktree, if anything. */
export function confinementOf(
  core: Core,
  children: ChildRow[],
  warn: (warning: string) => void,
  scratch?: { path: string; repository: string; checksOut: boolean },
): Confine | undefined {
  const child = children.find(boundsOf);
  if (!child) return undefined;
  const directory = scratch?.path ?? directoryOf(core, child);
  const around = worktreeAround(core, directory);
  return confine({
    ...strictest(children.flatMap((each) => boundsIn(core, each, directory) ?? [])),
    directory,
    repository: (scratch ?? around)?.repository,
    aside: around && resultsFolder(core.home, around.owner),
    home: core.home,
    warn,
    checksOut: scratch?.checksOut,
    socket: (scope) => socketFor(core, child.id, scope),
    standIns: () => standInsOf(core),
  });
}

const standInsOf = perSupervisor(({ home }) => new StandIns(join(realPath(home), "sign-ins")));

/** Tells a child its bounds, so that it does not take them for faults to work around. */
function briefing(directory: string, { write }: Bounds, worktree: Worktree | undefined): string {
  return (
    `You run in a sandbox. You can write only ${[directory, ...write].join(", ")} and /tmp, which is emptied when ` +
    "your run ends. The settings of agents, and git's config and hooks, are read-only, and the user's secrets are " +
    "hidden, in files and in variables. The network is open. Your children have the same bounds. Do not try to get past them: if your task " +
    "needs more, say so in your answer." +
    (isKeptFromCommitting(directory, worktree) ? " You cannot commit here, so leave your changes in the files." : "")
  );
}

/** `worktree` is given if broodkit made it. */
function isKeptFromCommitting(directory: string, worktree: Worktree | undefined): boolean {
  if (worktree) return !worktree.branch.startsWith("brood/") || hasReftable(worktree.repository);
  const top = checkoutOf(directory);
  if (top === undefined) return false;
  return top !== directory || statSync(join(top, ".git")).isFile() || hasReftable(join(top, ".git"));
}
