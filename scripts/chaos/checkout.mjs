import { execFile, execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { readBranch } from "./gates.mjs";

const IDENTITY = ["-c", "user.name=chaos", "-c", "user.email=chaos@localhost"];

/** What `git status` says of the user's own work, which no merge may change. */
export const USERS_WORK = ["MM mine.txt", "?? notes.txt"];

/** The repository that a round's worktrees are made from and merged into. */
export function makeCheckout(folder) {
  const write = (name, text) => writeFileSync(join(folder, "checkout", name), text);
  mkdirSync(join(folder, "checkout"));
  git(folder, "init", "--initial-branch=main");
  write("mine.txt", "committed\n");
  for (const name of ["shared.txt", "user.txt"]) write(name, "start\n");
  git(folder, "add", "--all");
  git(folder, ...IDENTITY, "commit", "-m", "Start");
  write("mine.txt", "staged\n");
  git(folder, "add", "mine.txt");
  write("mine.txt", "changed\n");
  write("notes.txt", "untracked\n");
  for (const name of ["written", "users-commits", "gates.log"]) writeFileSync(join(folder, name), "");
}

/** As a person would, it tries again while the checkout is locked. */
export async function commitAsUser(folder, text, signal) {
  writeFileSync(join(folder, "checkout", "user.txt"), text);
  const args = [...IDENTITY, "-c", "core.abbrev=no", "commit", "-m", "Meanwhile", "user.txt"];
  for (;;) {
    const { stdout } = await promisify(execFile)("git", args, optionsFor(folder)).catch((error) => error);
    const [, commit] = /^\[main (\w+)\]/.exec(stdout) ?? [];
    if (commit) return appendFileSync(join(folder, "users-commits"), `${commit}\n`);
    await sleep(50, undefined, { signal });
  }
}

/** By plain git. `written` is what the agents themselves noted, each after it had written that file. */
export function readCheckout(folder) {
  const inGit = readdirSync(join(folder, "checkout", ".git"), { recursive: true });
  return {
    written: lines(readFileSync(join(folder, "written"), "utf8")),
    committed: git(folder, "ls-tree", "-r", "--name-only", "HEAD"),
    merged: git(folder, "log", "--format=%(trailers:key=Brood-Child,valueonly)"),
    branch: readBranch(join(folder, "checkout")),
    usersCommits: lines(readFileSync(join(folder, "users-commits"), "utf8")),
    status: git(folder, "status", "--porcelain"),
    leftovers: [
      ...inGit.filter((path) => /\.lock$|^brood-[^/]*$|^worktrees\/[^/]*$/.test(path)),
      ...git(folder, "for-each-ref", "--format=%(refname)").filter((ref) => ref !== "refs/heads/main"),
    ],
  };
}

function git(folder, ...args) {
  return lines(execFileSync("git", args, optionsFor(folder)));
}

function optionsFor(folder) {
  return { cwd: join(folder, "checkout"), env: { PATH: process.env.PATH }, encoding: "utf8" };
}

function lines(text) {
  return text.split("\n").filter(Boolean);
}
