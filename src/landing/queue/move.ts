// `git merge` writes files, then the index, then the branch, and takes nothing back when one of them fails. Here the
// branch decides: until it has moved all is undone, and once it has, one rename puts the new index in place.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { cp, mkdir, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { codeOf, type Environment } from "../../lifecycle/index.js";
import { fields, Git, gitFailure } from "../../system/git.js";
import { readIfFile } from "../../system/no-follow.js";
import { backUp, restore, statsOf } from "./backup.js";
import { inTheWay } from "./in-the-way.js";

export interface Move {
  /** The top of the checkout that has the branch, or of any if none has. */
  top: string;
  branch: string;
  from: string;
  to: string;
  /** For a move that need not go forward: its entry in the reflog. */
  rebuilding?: string;
}

/** It is `overtaken` if the branch is no longer at `from`. */
export type Moved =
  { state: "moved" } | { state: "overtaken" } | { state: "conflict"; with: "uncommitted"; files: string[] };

interface Site extends Move {
  git: Git;
  /** The checkout's own git directory, and the one that it shares with the others. */
  own: string;
  common: string;
  /** Holds the next index for as long as the move is unsettled. */
  staging: string;
  /** Holds the backup as long. It says what to write where, so it is out of the reach of a child in that checkout. */
  backup: string;
}

const UNFINISHED = { MERGE_HEAD: "merge", CHERRY_PICK_HEAD: "cherry-pick", REVERT_HEAD: "revert" };
/** An editor or a shell's prompt holds the index for a moment. This many tries, so far apart, wait that out. */
const LOCK_TRIES = 60;
const LOCK_PAUSE = 50;

/**
 * Moves a branch by compare-and-swap, with its index and files if it is checked out, wholly or not at all. The caller
 * has the checkout's lock, and stores the move first, for `settleMove`.
 */
export async function moveBranch(move: Move, env: Environment): Promise<Moved> {
  const site = await siteOf(move, env);
  if ((await site.git.currentBranch()) !== move.branch) {
    if (isRebased(site)) throw new Error(`${move.branch} is in the middle of a rebase; finish or abort that`);
    return swap(site);
  }
  await lockIndex(site);
  try {
    return await moveCheckout(site);
  } finally {
    await settle(site, async () => new Set());
  }
}

/** Finishes or takes back a move that was cut short, and says whether the branch has it. It may be done again. */
export async function settleMove(move: Move, env: Environment): Promise<boolean> {
  const site = await siteOf(move, env);
  const branchLock = join(site.common, `refs/heads/${move.branch}.lock`);
  if (holds(branchLock, `${move.to}\n`)) {
    for (const name of ["HEAD.lock", "ORIG_HEAD.lock"]) await rm(join(site.own, name), { force: true });
    await rm(branchLock);
  }
  await settle(site, () => editedSince(site));
  return hasLanded(site);
}

async function moveCheckout(site: Site): Promise<Moved> {
  const { git, top, own, staging, branch, from, to } = site;
  const found = (await git.run(["cat-file", "--batch-check=%(objecttype)"], Object.keys(UNFINISHED).join("\n"))).split(
    "\n",
  );
  const command = Object.values(UNFINISHED)[found.indexOf("commit")];
  if (command) throw new Error(`${top} is in the middle of a ${command}; finish or abort that`);
  if (!(await isAt(site, from)) || (await git.currentBranch()) !== branch) return { state: "overtaken" };
  const edits = await git.edits(from, to);
  const files = await inTheWay(git, top, edits);
  if (files.length > 0) return { state: "conflict", with: "uncommitted", files };

  for (const folder of [staging, site.backup]) {
    await rm(folder, { recursive: true, force: true });
    await mkdir(folder);
  }
  // By the index's own time, git knows to look into a file that was written in the same instant.
  await cp(join(own, "index"), join(staging, "index"), { preserveTimestamps: true });
  const next = git.with({ GIT_INDEX_FILE: join(staging, "index") });
  await next.ask(["update-index", "-q", "--refresh"]);
  const paths = edits.map(({ path }) => path);
  await backUp(top, paths, site.backup);
  const written = await next.attempt(["read-tree", "-m", "-u", "--no-recurse-submodules", from, to]);
  // For a file that it cannot delete, git only warns.
  if (written.code !== 0 || written.stderr.includes("unable to unlink")) throw gitFailure(["read-tree"], written);
  return swap(site, `update ORIG_HEAD ${from}\n`);
}

async function swap(site: Site, alongWith = ""): Promise<Moved> {
  const { git, branch, from, to } = site;
  // A child can make its own branch a symbolic ref to any other.
  const literally = branch.startsWith("brood/") ? ["--no-deref"] : [];
  const command = ["update-ref", "-m", site.rebuilding ?? "brood merge", ...literally, "--stdin"];
  const result = await git.attempt(command, `update refs/heads/${branch} ${to} ${from}\n${alongWith}`);
  if (result.code === 0 || (await hasLanded(site))) return { state: "moved" };
  if (await isAt(site, from)) throw gitFailure(command, result);
  return { state: "overtaken" };
}

/** Without the lock, which a person may remove after a crash, the checkout is touched only if it has not moved on. */
async function settle(site: Site, spared: () => Promise<Set<string>>): Promise<void> {
  const { git, top, own, staging, from, to } = site;
  const lock = join(own, "index.lock");
  const isLocked = holds(lock, claimOf(site));
  if (existsSync(join(staging, "index"))) {
    const head = isLocked ? undefined : await git.commitAt("HEAD");
    if (!(await hasLanded(site))) {
      if (isLocked || head === from) await restore(top, site.backup, await spared());
    } else if (isLocked) await rename(join(staging, "index"), join(own, "index"));
    else if (head === to) await git.run(["read-tree", "-m", "-i", from, to]);
    await rm(join(staging, "index"), { force: true });
  }
  for (const folder of [staging, site.backup]) await rm(folder, { recursive: true, force: true });
  if (isLocked) await rm(lock);
}

/** The files that hold something other than what git was writing. One that it had only begun is empty. */
async function editedSince({ git, top, staging, to }: Site): Promise<Set<string>> {
  await rm(join(staging, "wanted.lock"), { force: true });
  const wanted = git.with({ GIT_INDEX_FILE: join(staging, "wanted") });
  await wanted.run(["read-tree", "--no-sparse-checkout", to]);
  await wanted.ask(["update-index", "-q", "--refresh"]);
  const others = fields(await wanted.run(["ls-files", "-z", "--modified", "--others"]));
  return new Set(others.filter((path) => statsOf(top, path)?.size));
}

/** Git's own lock, so that no other git changes the checkout meanwhile. What it holds proves it ours after a crash. */
async function lockIndex(site: Site): Promise<void> {
  const lock = join(site.own, "index.lock");
  for (let tries = 0; tries < LOCK_TRIES; tries++) {
    try {
      return writeFileSync(lock, claimOf(site), { flag: "wx" });
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
    await setTimeout(LOCK_PAUSE);
  }
  throw new Error(`${lock} exists; wait for the git that made it, or remove it if none is running`);
}

/** In any checkout of the repository. A rebase ends by setting its branch, over whatever has landed there meanwhile. */
function isRebased({ common, branch }: Site): boolean {
  const records = join(common, "worktrees");
  const linked = existsSync(records) ? readdirSync(records).map((name) => join(records, name)) : [];
  return [common, ...linked].some((own) =>
    ["rebase-merge", "rebase-apply"].some(
      (name) => readIfFile(join(own, name, "head-name")) === `refs/heads/${branch}\n`,
    ),
  );
}

function claimOf({ to }: Move): string {
  return `brood merge ${to}\n`;
}

function holds(file: string, text: string): boolean {
  return existsSync(file) && readFileSync(file, "utf8") === text;
}

async function isAt({ git, branch }: Site, commit: string): Promise<boolean> {
  return (await git.commitAt(`refs/heads/${branch}`)) === commit;
}

/** Not if the commit has been collected since, or the branch deleted. */
async function hasLanded({ git, branch, from, to, rebuilding }: Site): Promise<boolean> {
  const has = (commit: string): Promise<boolean> => git.isAncestor(commit, `refs/heads/${branch}`);
  // A branch that is to move back has `to` all along.
  const isBack = rebuilding !== undefined && (await git.isAncestor(to, from));
  return (await has(to)) && !(isBack && (await has(from)));
}

async function siteOf(move: Move, env: Environment): Promise<Site> {
  const git = Git.in(move.top, env);
  const { own, common } = await git.directories();
  const name = `brood-merge-${move.to}`;
  return { ...move, git, own, common, staging: join(own, name), backup: join(common, `${name}-${basename(own)}`) };
}
