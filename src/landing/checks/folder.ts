import { relative } from "node:path";
import { checkoutOf, realPathOf } from "../../config/project.js";
import type { Settings } from "../../config/settings.js";
import type { Core } from "../../features/feature.js";
import { BroodError, type Environment } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import { isInside } from "../../system/paths.js";
import { originalOf, type WorktreePlan } from "../../worktrees/index.js";
import type { Terms } from "../queue/entries.js";

/** The branch's check, and its folder. One that is `given` runs where it was typed, and a project's beside its settings. */
export async function checkTerms(
  core: Core,
  worktree: WorktreePlan,
  env: Environment,
  { merge }: Settings,
  given: string | undefined,
  typedIn: string,
): Promise<Pick<Terms, "check" | "folder">> {
  const place = given === undefined ? merge.checkFolder : typedIn;
  const folder = place && (await folderIn(worktree, realPathOf(originalOf(core, place)), env));
  // A child that works there may be the one to add it.
  if (folder && worktree.base && !isInside(worktree.folder, folder)) {
    const found = await Git.ofRepository(worktree.repository, env).attempt([
      "cat-file",
      "-e",
      `${worktree.base}:${folder}`,
    ]);
    const cause = `The branch's check would run in ${folder}, which git does not track, so no worktree has it.`;
    if (found.code !== 0) throw new BroodError("usage", `${cause} Give the check from the folder where it is to run.`);
  }
  return { check: given ?? merge.check, folder: folder || undefined };
}

/** The way to a directory from the top of its checkout, if that is of the same repository as the worktree. */
async function folderIn({ source, repository }: WorktreePlan, directory: string, env: Environment): Promise<string> {
  const top = checkoutOf(directory);
  if (top === undefined || top === directory) return "";
  const isSame =
    top === source ||
    (
      await Git.in(top, env)
        .directories()
        .catch(() => undefined)
    )?.common === repository;
  return isSame ? relative(top, directory) : "";
}
