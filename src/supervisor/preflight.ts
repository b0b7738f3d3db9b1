// What is tried before a map starts any agent whose work is to land.

import { addAbortListener } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { boundsOf } from "../features/sandbox/index.js";
import type { Preflight } from "../jobs/index.js";
import { askedTerms, type BaseFailure, type BaseTrial, type Site, STOP_LIMIT, tryBase } from "../landing/index.js";
import { BroodError, type ChildRow, type Spec } from "../lifecycle/index.js";
import { Git } from "../system/git.js";
import { type WorktreePlan, worktreePlanOf } from "../worktrees/index.js";
import type { OwnCall } from "./call.js";
import { requireAgents } from "./require-agents.js";

const SHOWN_LINES = 20;

/** The files by which a project says that it has packages to install. */
const MANIFESTS = ["package.json", "pyproject.toml", "requirements.txt", "Gemfile", "composer.json"];
const NOT_INSTALLED = /cannot find (?:module|package)|no module named|not found|no such file/i;

/**
 * Throws unless the agents start, and the setup and the check pass on the base. If one task `mayRepair` the base, its
 * failure is given instead.
 */
export async function preflight(call: OwnCall, spec: Spec, mayRepair: boolean): ReturnType<Preflight> {
  const worktree = worktreePlanOf({ spec }) as WorktreePlan;
  const terms = askedTerms({ spec });
  const branch = terms?.branch ?? "";

  const tip = await Git.ofRepository(worktree.repository, call.env ?? process.env).tipOf(branch);
  const commit = tip ?? (worktree.base as string);
  const { failure, flake } = await atSite(call, spec, async (site) => {
    const trial = tryBase(site, commit, terms ?? {});
    // An agent that does not start is told of at once, however long the check would take.
    const ended = Promise.allSettled([trial]);
    site.scope.defer(() => ended, STOP_LIMIT);
    await requireAgents(call, site, commit);
    return trial;
  });
  if (!failure) return { note: flake };

  const { setting, command, fault, output } = failure;
  const place = tip ? branch : (worktree.beganOn ?? "the last commit");
  const what = `In a new worktree of ${place}, ${setting} (\`${command}\`) ${fault}.`;
  const told = [what, output.trim().split("\n").slice(-SHOWN_LINES).join("\n")].filter(Boolean).join("\n\n");
  if (mayRepair) return { note: `${what} The first task has to make that pass.`, repairs: told };
  throw new BroodError("refused", `${told}\n\n${likelyCause(call, spec, failure)} Nothing was started.`);
}

/** Tries the setup and the branch's check on the base of a child that is planned, within its bounds. */
export function tryBaseOf(call: OwnCall, spec: Spec): Promise<BaseTrial> {
  return atSite(call, spec, (site) => tryBase(site, site.worktree.base as string, askedTerms({ spec }) ?? {}));
}

function atSite<Value>(call: OwnCall, spec: Spec, use: (site: Site) => Promise<Value>): Promise<Value> {
  const worktree = worktreePlanOf({ spec }) as WorktreePlan;
  const scope = call.scope.nest();
  const leaving = addAbortListener(call.signal, () => scope.abort());
  // No child is stored. Its bounds are all that a command needs of one.
  const authors = [{ id: "trial", spec } as ChildRow];
  return use({ core: call, authors, worktree, env: call.env ?? process.env, scope }).finally(() => {
    leaving[Symbol.dispose]();
    return scope.release();
  });
}

function likelyCause(call: OwnCall, spec: Spec, { setting, output }: BaseFailure): string {
  const { source, folder } = worktreePlanOf({ spec }) as WorktreePlan;
  const { setup } = call.settings(spec.cwd, call.env ?? {}).worktree;
  const hasPackages = MANIFESTS.some(
    (name) => existsSync(join(source, folder, name)) || existsSync(join(source, name)),
  );
  if (boundsOf({ spec }) && /read-only file system|EROFS/i.test(output))
    return "It writes outside the sandbox. Add that folder to the setting sandbox.write.";
  if (setting === "worktree.setup") return "Correct worktree.setup in the settings.";
  if (!setup && hasPackages && NOT_INSTALLED.test(output))
    return "A new worktree has no installed packages. Set worktree.setup to the command that installs them, or run `brood init`.";
  return (
    "If it passes in your checkout, it needs something that is not committed: have worktree.setup make that, or name " +
    "it in .worktreeinclude. Otherwise mend the branch first, or have all other tasks come after one that mends it."
  );
}
