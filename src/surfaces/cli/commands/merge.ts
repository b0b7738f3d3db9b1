import { BroodCommand } from "../command.js";
import { withLink } from "../daemon-link.js";
import { type MergeOptions, mergeAndWait } from "../merge/merge-and-wait.js";
import { jobOption, requireIdsOrJob } from "../options.js";

export const mergeCommand = new BroodCommand("merge", "bring in the work of children's worktrees")
  .description(
    "Land each child's work as one commit, through the merge queue, and remove its worktree. " +
      "For a child whose work conflicts, fails the check or has not passed its own gates, nothing changes.",
  )
  .childArgument("[id...]")
  .addOption(jobOption())
  .option("--check <command>", "a command that must pass before the branch moves (default: as before, or merge.check)")
  .option("--resolve", "ask a child to mend what keeps its work out")
  .option("--force", "land what the guard, a hook, its check or its reviewer kept out; the branch's check still runs")
  .option("--no-verify", "run no git hook")
  .option("--into <branch>", "the branch to land on, made if it is missing (default: as last asked, or where it began)")
  .option("--dry-run", "say what would land, and change nothing")
  .option("-m, --message <subject>", "the subject of each commit (default: its task's title)")
  .json()
  .examples("brood merge docs tests", "brood merge --job night --check 'npm test' --resolve --into night")
  .action((ids: string[], options: MergeOptions) => {
    requireIdsOrJob(ids, options);
    return withLink((link) => mergeAndWait(link, ids, options));
  });
