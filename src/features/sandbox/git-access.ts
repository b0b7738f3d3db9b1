import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { BroodError, type Environment } from "../../lifecycle/index.js";
import { Git, hasReftable } from "../../system/git.js";
import { entryAt } from "../../system/no-follow.js";
import { realPath } from "../../system/paths.js";
import type { Protected } from "./protect.js";

const BRANCHES = "refs/heads/brood";
/** Git appends to a reflog through a link, so those of the branches are never a sandbox's to keep. */
const REFLOGS = "logs/refs/heads/brood";

interface GitAccess {
  /** Outside the directory. */
  writable: string[];
  protected: Protected[];
  /** A folder that it must write, and finds empty. */
  emptied?: string;
}

/** What lets a process commit in this directory, and keeps it from all that tells git what to run. */
export function gitAccess(directory: string, repository: string | undefined, isOwnGit = false): GitAccess {
  const dotGit = join(directory, ".git");
  const found = entryAt(dotGit);
  if (found?.isDirectory() && hasReftable(dotGit)) {
    // With a placeholder for `commondir`, git would lock the one table twice, and even the user could not commit.
    const parts = ofCheckout(dotGit).map((each) => (basename(each.path) === "commondir" ? { path: each.path } : each));
    return { writable: [], protected: isOwnGit ? parts : [{ path: dotGit }] };
  }
  if (found?.isDirectory()) return { writable: [], protected: ofCheckout(dotGit) };
  if (!found || !repository) return { writable: [], protected: [{ path: dotGit }] };

  const shared = realPath(repository);
  const own = resolve(directory, readFileSync(dotGit, "utf8").replace(/^gitdir: |\n$/g, ""));
  if (dirname(realPath(own)) !== join(shared, "worktrees")) throw tampered(dotGit);
  const names = existsSync(join(shared, "lfs")) ? ["objects", "lfs"] : ["objects"];
  const writable = [realPath(own), ...names.map((name) => realFolder(join(shared, name)))];
  const ties = [dotGit, join(realPath(own), "gitdir"), join(shared, "objects/info")].map((path) => ({ path }));
  const guarded = [...ties, ...ofGitDirectory(realPath(own))];
  // All branches are in one table there, so whoever could move its own could move the user's.
  if (hasReftable(shared)) return { writable, protected: guarded };

  writable.push(realFolder(join(shared, BRANCHES)));
  // Git removes the folder once it has packed the refs in it, and a mount goes with its folder. It ignores a lock.
  const anchor = { path: join(shared, BRANCHES, "in-a-sandbox.lock"), placeholder: { text: "" } };
  const emptied = realFolder(join(shared, REFLOGS));
  return { writable, protected: [...guarded, anchor], emptied };
}

function ofCheckout(folder: string): Protected[] {
  return [
    ...ofGitDirectory(folder),
    { path: join(folder, "config") },
    { path: join(folder, "hooks"), placeholder: "folder" },
    { path: join(folder, "worktrees"), placeholder: "folder" },
    // Git removes that folder with its last worktree, and a mount goes with its folder.
    { path: join(folder, "worktrees", "brood-sandbox"), placeholder: { text: "" } },
  ];
}

/** Each placeholder means to git what a missing file does. */
function ofGitDirectory(folder: string): Protected[] {
  return [
    { path: join(folder, "commondir"), placeholder: { text: "./\n" } },
    { path: join(folder, "config.worktree"), placeholder: { text: "" } },
    { path: join(folder, "modules"), placeholder: "folder" },
  ];
}

/** `core.hooksPath` often names a folder among the project's files. */
export function configuredHooks(directory: string, env: Environment): Protected[] {
  if (!existsSync(join(directory, ".git"))) return [];
  const { code, stdout } = Git.in(directory, env).runSync(["config", "--type=path", "core.hooksPath"]);
  if (code !== 0) return [];
  // Husky's hooks are in .husky/_, and run the scripts beside that.
  return [{ path: resolve(directory, stdout.trimEnd()).replace(/(?<=\/\.husky)\/_$/, ""), placeholder: "folder" }];
}

function realFolder(path: string): string {
  if (realPath(path) !== path) throw tampered(path);
  mkdirSync(path, { recursive: true });
  return path;
}

function tampered(path: string): BroodError {
  return new BroodError("refused", `${path} leads out of its repository, so a sandbox will not open it. Put it back.`);
}
