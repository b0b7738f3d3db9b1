import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** What `git status` says of the user's own work, which no merge may change. */
export const USERS_WORK = ["MM mine.txt", "?? notes.txt"];

/** The repository that a round's worktrees are made from and merged into. */
export function makeCheckout(folder) {
  const write = (name, text) => writeFileSync(join(folder, "checkout", name), text);
  mkdirSync(join(folder, "checkout"));
  git(folder, "init", "--initial-branch=main");
  write("mine.txt", "committed\n");
  git(folder, "add", "mine.txt");
  git(folder, "-c", "user.name=chaos", "-c", "user.email=chaos@localhost", "commit", "-m", "Start");
  write("mine.txt", "staged\n");
  git(folder, "add", "mine.txt");
  write("mine.txt", "changed\n");
  write("notes.txt", "untracked\n");
  writeFileSync(join(folder, "written"), "");
}

/** By plain git. `written` is what the agents themselves noted, each after it had written that file. */
export function readCheckout(folder) {
  const inGit = readdirSync(join(folder, "checkout", ".git"), { recursive: true });
  return {
    written: lines(readFileSync(join(folder, "written"), "utf8")),
    committed: git(folder, "ls-tree", "-r", "--name-only", "HEAD"),
    merged: git(folder, "log", "--format=%(trailers:key=Brood-Child,valueonly)"),
    status: git(folder, "status", "--porcelain"),
    leftovers: [
      ...inGit.filter((path) => /\.lock$|^brood-[^/]*$|^worktrees\/[^/]*$/.test(path)),
      ...git(folder, "for-each-ref", "--format=%(refname)").filter((ref) => ref !== "refs/heads/main"),
    ],
  };
}

function git(folder, ...args) {
  const options = { cwd: join(folder, "checkout"), env: { PATH: process.env.PATH }, encoding: "utf8" };
  return lines(execFileSync("git", args, options));
}

function lines(text) {
  return text.split("\n").filter(Boolean);
}
