// A worktree as it would be just before `git commit`: at the base, with the change staged.

import { cp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Git } from "../../../system/git.js";
import { readIfFile } from "../../../system/no-follow.js";
import { realPath } from "../../../system/paths.js";
import { type Change, usersCheckoutOf } from "../../../worktrees/index.js";
import type { CheckFailure } from "../../checks/flakes.js";
import { gitAt, inScratch, type Site } from "../../checks/scratch.js";
import type { InstalledHooks } from "./installed.js";

export interface Staged {
  /** Gives the tree of the change with what the hook has rewritten in it. */
  preCommit(): Promise<{ failure?: CheckFailure; tree: string }>;
  /** Gives the message as the hook has left it. */
  commitMsg(message: string): Promise<{ failure?: CheckFailure; message: string }>;
}

const RUN_HOOK = 'git hook run --ignore-missing "$@"';

/** The hooks' own files are as the base has them, so that a change cannot choose how it is judged. */
export async function withStagedChange<Value>(
  site: Site,
  change: Change,
  hooks: InstalledHooks,
  use: (staged: Staged) => Promise<Value>,
): Promise<Value> {
  const { core, worktree, env, scope } = site;
  const repository = gitAt(site);
  const edits = await repository.edits(change.base, change.tree);
  const ofHooks = edits.filter(({ path }) => hooks.isOfHooks(path));
  const given = await repository.treeWith(
    change.tree,
    ofHooks.map(({ path, before }) => [path, before]),
  );
  const own = new Set(edits.map(({ path }) => path));

  return inScratch(site, await repository.scratchCommit(given, change.base), async ({ path, setupFailure, run }) => {
    const git = Git.atTop(path, env, scope.signal);
    const messageFile = join((await git.directories()).own, "COMMIT_EDITMSG");
    await copyUntracked(usersCheckoutOf(core, worktree), path, hooks.folder);
    await git.run(["reset", "--quiet", "--soft", change.base]);
    const stage = (tree: string): Promise<string> =>
      git.run(["read-tree", "--reset", "-u", "--no-recurse-submodules", tree]);

    /** A formatter may stage what it has rewritten or not. Of what it has not, only the change's own files count. */
    async function afterHook(): Promise<string> {
      const staged = await git.run(["write-tree"]);
      await git.run(["add", "--update"]);
      const unstaged = await repository.edits(staged, await git.run(["write-tree"]));
      const fixes = unstaged.filter((edit) => own.has(edit.path));
      return fixes.length > 0
        ? repository.treeWith(
            staged,
            fixes.map((edit) => [edit.path, edit.after]),
          )
        : staged;
    }
    async function preCommit(tree: string): Promise<{ failure?: CheckFailure; tree: string }> {
      await stage(tree);
      const failure = setupFailure ?? (await run({ script: RUN_HOOK, args: ["pre-commit"] }));
      return { failure, tree: await afterHook() };
    }

    return use({
      async preCommit() {
        const first = await preCommit(given);
        // pre-commit, for one, fails whenever it has rewritten a file.
        const { failure, tree } = first.failure && first.tree !== given ? await preCommit(first.tree) : first;
        if (tree === given) return { failure, tree: change.tree };
        return {
          failure,
          tree: await repository.treeWith(
            tree,
            ofHooks.map(({ path, after }) => [path, after]),
          ),
        };
      },
      async commitMsg(message) {
        // An earlier command may have left a link there.
        await rm(messageFile, { force: true });
        await writeFile(messageFile, message, { flag: "wx" });
        const failure = setupFailure ?? (await run({ script: RUN_HOOK, args: ["commit-msg", "--", messageFile] }));
        return { failure, message: readIfFile(messageFile) ?? message };
      },
    });
  });
}

/** Husky, for one, generates the folder that git is pointed at, and has git ignore it. */
async function copyUntracked(top: string, scratch: string, folder: string | undefined): Promise<void> {
  if (!folder || realPath(join(scratch, folder)) !== join(realPath(scratch), folder)) return;
  await cp(join(top, folder), join(scratch, folder), { recursive: true, force: false, verbatimSymlinks: true });
}
