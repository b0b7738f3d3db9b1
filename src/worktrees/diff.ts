import type { Environment } from "../lifecycle/index.js";
import type { Stores } from "../store/child-table.js";
import { Git } from "../system/git.js";
import type { Change } from "./change.js";
import type { Worktree } from "./worktree.js";

/** What a child has changed in its worktree, committed or not, or else what it has landed. */
export interface Diff {
  child: string;
  name?: string;
  /** A renamed file says where it was `from`. A binary one has no counts of lines. */
  files: { path: string; from?: string; added?: number; removed?: number }[];
  /** Absent when only the files were asked for. */
  patch?: string;
}

const NUMSTAT = /(\d+|-)\t(\d+|-)\t(?:\0([^\0]+)\0)?([^\0]+)\0/g;

/** There is a patch only if `clear` is given, which takes out of it what must not be shown. */
export async function diff(
  stores: Stores,
  worktree: Worktree,
  change: Change | undefined,
  env: Environment,
  clear?: (patch: string, change: Change) => Promise<string>,
): Promise<Diff> {
  const { id: child, name } = stores.life.child(worktree.owner);

  const git = Git.ofRepository(worktree.repository, env);
  const show = async (...format: string[]): Promise<string> =>
    change ? git.diff(change.base, change.tree, ...format) : "";

  const files = [...(await show("--numstat", "-z")).matchAll(NUMSTAT)].map(([, added, removed, from, path = ""]) => ({
    path,
    ...(from && { from }),
    ...(added !== "-" && { added: Number(added), removed: Number(removed) }),
  }));
  const patch = clear && (change ? await clear(await show("--patch"), change) : "");
  return { child, ...(name && { name }), files, ...(patch !== undefined && { patch: patch && `${patch}\n` }) };
}
