import { randomUUID } from "node:crypto";
import { open, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Git, IndexEntry } from "../system/git.js";
import { entryAt, NO_FOLLOW } from "../system/no-follow.js";

interface SnapshotOptions<Value> {
  /** The checkout's index, if the caller has read it already. */
  index?: IndexEntry[];
  /** Where the scratch index is made. By default that is beside the real one. */
  folder?: string;
  /** Goes on with the tree, and with a git whose index is that tree. */
  use(tree: string, staging: Git): Value | Promise<Value>;
}

/** Stores a checkout's files as a git tree. Its own index is not touched. */
export async function snapshot<Value>(top: string, git: Git, options: SnapshotOptions<Value>): Promise<Value> {
  const { own } = await git.directories();
  const { index = await git.index(), folder, use } = options;
  return withScratchIndex(git, own, async (staging) => use(await stageAll(top, staging, index), staging), folder);
}

/** Gives `use` a git with a copy of the index in the git directory `own`, which it may write as it likes. */
export async function withScratchIndex<Value>(
  git: Git,
  own: string,
  use: (staging: Git) => Promise<Value>,
  folder = own,
): Promise<Value> {
  const scratch = join(folder, `brood-${randomUUID()}`);
  try {
    await copyIndex(join(own, "index"), scratch);
    // With its optional locks, `git status` keeps what it has learnt of each file, so `git add` need not read them again.
    return await use(git.with({ GIT_INDEX_FILE: scratch, GIT_OPTIONAL_LOCKS: "1" }));
  } finally {
    for (const file of [scratch, `${scratch}.lock`]) await rm(file, { force: true });
  }
}

/** Puts all of a checkout's files into a scratch index, and gives their tree. */
export async function stageAll(top: string, staging: Git, index: IndexEntry[]): Promise<string> {
  // An entry that is written anew has no flags and no times, so git reads its file, whatever it took that for.
  await staging.stage(overlooked(top, index).map((entry) => [entry.path, entry]));
  await staging.run(["add", "--all", "--sparse"]);
  return staging.run(["write-tree"]);
}

/** The files that git was told not to look at. One that a sparse checkout leaves out has not been deleted. */
export function overlooked(top: string, index: IndexEntry[]): IndexEntry[] {
  const isThere = (path: string): boolean => entryAt(join(top, path)) !== undefined;
  return index.filter(({ tag, path }) => tag === "h" || (/s/i.test(tag) && isThere(path)));
}

/** Follows no link at either end, since a child may be writing that folder meanwhile. */
async function copyIndex(from: string, to: string): Promise<void> {
  const source = await open(from, NO_FOLLOW);
  const [stats, bytes] = await Promise.all([source.stat(), source.readFile()]).finally(() => source.close());
  const copy = await open(to, "wx");
  try {
    await copy.writeFile(bytes);
    // By the index's own time, git knows to look into a file that was written in the same instant.
    await copy.utimes(stats.atime, stats.mtime);
  } finally {
    await copy.close();
  }
}
