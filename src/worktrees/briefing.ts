import type { Worktree } from "./worktree.js";

/** What a child that works in a worktree is told. `original` is the top of the user's checkout. */
export function briefing({ path, branch, source }: Worktree, original: string): string {
  const others = source === original ? original : `${original} or ${source}`;
  return (
    `You work in a git worktree, ${path}, on the branch ${branch}. It is a copy of the user's checkout: a path below ` +
    `${others} means the same path below your worktree. Change files only in your worktree. The stash, ` +
    "the other branches, git's config and its hooks are shared with the user and with other agents, so leave them " +
    "alone, and stay on your branch. Your changes are collected whether or not you commit them, except for files " +
    "that git ignores and changes inside a submodule."
  );
}
