import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { perSupervisor } from "../../../features/feature.js";
import type { Flake } from "../../../records.js";
import { type Check, type CheckFailure, isKnownFlaky, noteFlake, runAlone, runOnce } from "../../checks/flakes.js";
import { gitAt, runOnCommit, type ScratchCommand, type Site } from "../../checks/scratch.js";

/** How often a failure has to come again, of a check that has never been seen to be flaky and of one that has. */
const REPEATS = { usual: 1, ofFlakyCheck: 4 };

const coresOf = perSupervisor(() => pLimit(availableParallelism()));

/** The guard's runs of a check, each on a tree in a new worktree. No more run at once than the machine has cores. */
export class Trials {
  /** Set once a run has failed, and then passed on the same tree. */
  flake?: Flake;

  constructor(
    private readonly site: Site,
    private readonly command: ScratchCommand,
    private readonly base: string,
  ) {}

  /** How the check fails on a tree, if it does so again while no other check runs. */
  async failure(tree: string): Promise<CheckFailure | undefined> {
    const first = await this.once(tree);
    return first && this.again(tree, first);
  }

  /** For a failure that is hoped for. It blames nobody, so no other check is kept waiting for its repeat. */
  async fails(tree: string): Promise<boolean> {
    const first = await this.once(tree);
    return first !== undefined && (await this.again(tree, first, runOnce)) !== undefined;
  }

  once(tree: string): Promise<CheckFailure | undefined> {
    return coresOf(this.site.core)(() => runOnce(this.#checkOn(tree)));
  }

  async again(tree: string, first: CheckFailure, run = runAlone): Promise<CheckFailure | undefined> {
    const check = this.#checkOn(tree);
    for (let count = 0; count < (isKnownFlaky(check) ? REPEATS.ofFlakyCheck : REPEATS.usual); count++) {
      if (await coresOf(check.core)(() => (isKnownFlaky(check) ? runAlone : run)(check))) continue;
      this.flake = noteFlake(check, first);
      return undefined;
    }
    return first;
  }

  #checkOn(tree: string): Check {
    const { core, worktree, scope } = this.site;
    const git = gitAt(this.site);
    const run = async (): Promise<CheckFailure | undefined> =>
      runOnCommit(this.site, await git.scratchCommit(tree, this.base), this.command);
    return { core, signal: scope.signal, project: worktree.repository, command: this.command.script, run };
  }
}
