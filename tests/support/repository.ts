import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratch } from "./world.js";

type Files = Record<string, string | Buffer>;

export function git(cwd: string, ...args: string[]): string {
  const identity = ["-c", "user.name=Tess", "-c", "user.email=tess@localhost", "-c", "core.quotePath=false"];
  const env = { PATH: process.env.PATH, GIT_DEFAULT_REF_FORMAT: process.env.TEST_REF_FORMAT };
  return execFileSync("git", [...identity, ...args], { cwd, env, encoding: "utf8", stdio: "pipe" }).trimEnd();
}

export function write(folder: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

export function read(folder: string, name: string): string {
  return readFileSync(join(folder, name), "utf8");
}

export function commit(folder: string, files: Files, subject = "Change"): void {
  write(folder, files);
  git(folder, "add", "--all");
  git(folder, "commit", "-m", subject);
}

/** A repository with one commit, on main. */
export function repository(files: Files = { "a.txt": "a\n", "b.txt": "b\n" }, folder = scratch()): string {
  git(folder, "init", "--initial-branch=main");
  commit(folder, files, "Start");
  return folder;
}

/** Makes a new repository over again with a file for each ref, whatever format the tests are run with. */
export function keepRefsInFiles(folder: string): void {
  rmSync(join(folder, ".git"), { recursive: true });
  execFileSync("git", ["init", "--quiet", "--initial-branch=main"], { cwd: folder });
  commit(folder, {}, "Start");
}

/** What broodkit has left in it: refs other than main, and worktrees. */
export function traces(folder: string): string[] {
  const refs = git(folder, "for-each-ref", "--format=%(refname)").split("\n");
  return [...refs.filter((ref) => ref !== "refs/heads/main"), ...git(folder, "worktree", "list").split("\n").slice(1)];
}

/** A repository with the submodule `sub`, which is checked out. */
export function withSubmodule(): string {
  const folder = repository({ "a.txt": "a\n", "app/b.txt": "b\n", ".gitignore": "*.log\n" });
  const library = repository({ "lib.txt": "lib\n", ".gitignore": "*.log\n" });
  git(folder, "-c", "protocol.file.allow=always", "submodule", "add", library, "sub");
  commit(folder, {}, "Add a submodule");
  return folder;
}
