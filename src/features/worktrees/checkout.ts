// A worktree on disk. Whoever calls these holds its turn.
import { constants, existsSync } from "node:fs";
import { cp, mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fields, Git } from "../../agents/process/git.js";
import { exclusively } from "../../agents/process/mutex.js";
import type { Environment, Lifecycle } from "../../lifecycle/index.js";
import { snapshot, statusOf } from "./changes.js";
import { reread, sourceOf, update, type Worktree } from "./worktree.js";

interface Making {
  env: Environment;
  signal: AbortSignal;
  setUp(): Promise<void>;
}

/** Makes it anew, on its branch if that is still there. */
export async function make(life: Lifecycle, worktree: Worktree, { env, signal, setUp }: Making): Promise<void> {
  const { shelf, path, branch, repository } = worktree;
  if (!worktree.stage && existsSync(path)) throw new Error(`${path} is in the way. Move it elsewhere.`);
  const source = sourceOf(life, worktree);
  const base = worktree.base ?? (await Git.in(source, env).run(["rev-parse", "HEAD"]));
  await update(life, worktree, { base, stage: "unready", furnished: undefined });
  if (worktree.stage) await clear(worktree, env);
  await mkdir(shelf, { recursive: true, mode: 0o700 });
  // The home may itself be inside a repository.
  await writeFile(join(shelf, ".gitignore"), "*\n");

  const shared = Git.ofRepository(repository, env);
  const onto = (await shared.commitAt(`refs/heads/${branch}`)) ? [path, branch] : ["-b", branch, path, base];
  await exclusively(repository, async () => {
    signal.throwIfAborted();
    await shared.run(["worktree", "add", "--quiet", "--no-checkout", ...onto]);
  });
  const git = Git.atTop(path, env, signal);
  await git.run(["reset", "--quiet", "--hard", "--no-recurse-submodules"]);
  await copyIncluded(source, path, Git.in(source, env, signal));
  await setUp();
  await update(life, worktree, { stage: "ready", furnished: await recordFurnishing(reread(life, worktree), git) });
}

/**
 * Removes it, whatever is in it. Its branch goes too, unless that has commits beyond `spent`, the last commit that
 * is accounted for.
 */
export async function remove(life: Lifecycle, worktree: Worktree, env: Environment, spent?: string): Promise<void> {
  const { branch, repository } = worktree;
  await update(life, worktree, { stage: "unready" });
  await clear(worktree, env);
  if (existsSync(repository)) {
    const git = Git.ofRepository(repository, env);
    const beyond = spent && (await git.attempt(["merge-base", "--is-ancestor", `refs/heads/${branch}`, spent])).code;
    await exclusively(repository, async () => {
      if (!beyond) await git.ask(["branch", "--quiet", "-D", branch]);
      if (worktree.furnished) await git.run(["update-ref", "-d", furnishingRef(worktree)]);
    });
  }
  await update(life, worktree, { stage: undefined, furnished: undefined });
}

/** Git refuses if it never knew of this worktree or has forgotten it, which is as good. */
async function clear({ path, repository }: Worktree, env: Environment): Promise<void> {
  await rm(path, { recursive: true, force: true, maxRetries: 3 });
  await exclusively(repository, () =>
    Git.ofRepository(repository, env).attempt(["worktree", "remove", "--force", "--force", path]),
  );
}

/** The files that match .worktreeinclude and that git ignores. */
async function copyIncluded(source: string, path: string, git: Git): Promise<void> {
  if (!existsSync(join(source, ".worktreeinclude"))) return;
  const matching = await git.run(["ls-files", "-z", "--others", "--ignored", "--exclude-from=.worktreeinclude"]);
  const ignored = fields(await git.ask(["check-ignore", "-z", "--stdin"], matching));
  // A name that ends in a slash is another repository.
  for (const file of ignored.filter((name) => !name.endsWith("/"))) {
    await cp(join(source, file), join(path, file), { verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });
  }
}

/** The ref keeps the commit from git's garbage collection. */
async function recordFurnishing(worktree: Worktree, git: Git): Promise<string | undefined> {
  if ((await statusOf(git)).length === 0) return undefined;
  const commit = await git.scratchCommit(await snapshot(worktree, git), "HEAD");
  await git.run(["update-ref", furnishingRef(worktree), commit]);
  return commit;
}

function furnishingRef({ owner }: Worktree): string {
  return `refs/brood-setup/${owner}`;
}
