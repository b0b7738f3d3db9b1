import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Core } from "../../features/feature.js";
import { messageOf } from "../../lifecycle/index.js";
import { fields, Git } from "../../system/git.js";
import { exclusively } from "../../system/mutex.js";
import { isInside } from "../../system/paths.js";
import { originalOf } from "../../worktrees/index.js";
import type { Candidate } from "./candidate.js";
import {
  beginLanding,
  checkoutLock,
  finishLandings,
  type Link,
  mergedRecord,
  settleLandings,
  whyUnavailable,
} from "./landing.js";
import { type Moved, moveBranch } from "./move.js";
import { giveVerdict } from "./verdict.js";

/** The branch that a batch lands on. */
export interface Branch {
  tip(): Promise<string>;
  /** Moves it from that commit to the last link, and gives the links their verdicts. False if they must be built again. */
  advance(from: string, links: Link[]): Promise<boolean>;
}

/** One that is missing is made at `base`. For a dry run, it moves only in memory. */
export async function openBranch(core: Core, source: string, { terms, env }: Candidate, base: string): Promise<Branch> {
  const { branch, dryRun } = terms;
  // In a sandboxed child's worktree, git can move no branch of the user's.
  const top = originalOf(core.life, source);
  const git = Git.in(top, env);
  const ref = `refs/heads/${branch}`;
  let start = await git.commitAt(ref);
  if (dryRun) {
    return {
      tip: async () => start ?? base,
      async advance(_, links) {
        start = links.at(-1)?.commit;
        for (const link of links) link.candidate.settle({ merge: mergedRecord(core.life, link) });
        return true;
      },
    };
  }
  if (!start && (await checkoutWith(git, ref)))
    throw new Error(`${branch} has no commit yet; make one, or switch to another branch`);
  if (!start) await git.run(["update-ref", "-m", "brood merge", ref, base, ""]);
  await settleLandings(core, (await checkoutWith(git, ref)) ?? top, env, branch);
  return {
    tip: () => git.run(["rev-parse", "--verify", ref]),
    advance: async (from, links) => advance(core, (await checkoutWith(git, ref)) ?? top, from, links),
  };
}

async function advance(core: Core, top: string, from: string, links: Link[]): Promise<boolean> {
  const { life } = core;
  for (const { candidate } of links) {
    const reason = whyUnavailable(life, candidate);
    if (reason) giveVerdict(core, candidate, { state: "refused", reason });
  }
  const last = links.at(-1);
  if (!last || links.some(({ candidate }) => candidate.isSettled)) return false;
  core.scope.signal.throwIfAborted();

  const { terms, env } = last.candidate;
  const move = { top, branch: terms.branch, from, to: last.commit };
  for (const { candidate } of links) candidate.landing = true;
  const landings = links.map((link) => beginLanding(core, move, link));
  await core.database.saved();
  const moved = await exclusively(checkoutLock(top), () => moveBranch(move, env)).catch((error: unknown) =>
    messageOf(error),
  );
  const hasMoved = typeof moved !== "string" && moved.state === "moved";
  await finishLandings(core, landings, hasMoved, env, (merge) =>
    links.find(({ candidate }) => candidate.child === merge.child)?.candidate.settle({ merge }),
  );
  for (const { candidate } of links) candidate.landing = false;
  if (!hasMoved) keepOut(core, links, moved);
  return hasMoved;
}

/** Gives their verdicts to those that kept the branch from moving: whose files are named, or else all. */
function keepOut(core: Core, links: Link[], why: Moved | string): void {
  if (typeof why === "string") {
    const named = links.filter(({ files }) =>
      files.some((file) => why.includes(` ${file}`) || why.includes(`'${file}'`)),
    );
    for (const { candidate } of named[0] ? named : links)
      giveVerdict(core, candidate, { state: "refused", reason: why });
  } else if (why.state === "conflict") {
    const overlaps = (a: string, b: string): boolean => isInside(a, b) || isInside(b, a);
    const found = links.map(({ files }) => why.files.filter((path) => files.some((file) => overlaps(file, path))));
    for (const [at, { candidate }] of links.entries()) {
      const files = found.flat().length > 0 ? (found[at] ?? []) : why.files;
      if (files.length > 0) giveVerdict(core, candidate, { ...why, files });
    }
  }
}

/** The top of the checkout that has the branch, if one has. */
async function checkoutWith(git: Git, ref: string): Promise<string | undefined> {
  const lines = fields(await git.run(["worktree", "list", "--porcelain", "-z"]));
  const at = lines.indexOf(`branch ${ref}`);
  const path = lines
    .slice(0, Math.max(at, 0))
    .findLast((line) => line.startsWith("worktree "))
    ?.slice("worktree ".length);
  if (path === undefined || !existsSync(join(path, ".git"))) return undefined;
  return path;
}
