import { join, relative, resolve } from "node:path";
import { expandTilde, usualHome } from "../../config/home.js";
import { SECRETS } from "../../config/secrets.js";
import { BroodError, type ChildRow } from "../../lifecycle/index.js";
import { requireBubblewrap } from "../../system/bubblewrap.js";
import { isInside, realPath } from "../../system/paths.js";
import { originalOf, worktreeAround, worktreeOf, worktreePlanOf } from "../../worktrees/index.js";
import { type Core, type Draft, optionsOf, runnerOf } from "../feature.js";

/** Real, absolute paths, fixed when the child is planned. */
export interface Bounds {
  /** Where it works and may write. Absent if that is a worktree of its own. */
  directory?: string;
  /** What it may write besides. */
  write: string[];
  hide: string[];
  /** The names of the credentials that it has besides its agent's own. Bounds that 0.2.0 stored lack this. */
  env?: string[];
}

interface SandboxOptions {
  sandbox?: Bounds;
  /** The setting was overridden for it, or for a child above it. */
  noSandbox?: true;
  /** The setting asked for a sandbox, and it has none only because it is a function. */
  exemptAsFunction?: true;
}

/** Settles whether a new child is sandboxed and within what, or refuses it. */
export function planBounds(core: Core, draft: Draft<{ sandbox?: boolean }>): SandboxOptions {
  const { request, parent, settings, agent, project, env } = draft;
  const { sandbox: above, noSandbox } = parent ? optionsOf<SandboxOptions>(parent) : ({} as SandboxOptions);
  if (above && request.sandbox === false) throw refusal("The child of a sandboxed child is sandboxed too.");
  if (!above && !(request.sandbox ?? !noSandbox)) return { noSandbox: true };
  const isRequired = above !== undefined || request.sandbox;
  if (!isRequired && !settings.sandbox.enabled) return {};
  if (!isRequired && agent.runner === null) return { exemptAsFunction: true };
  requireSupported(draft);

  const real = (path: string): string => realPath(resolve(project, expandTilde(path, env)));
  const homes = realPath(usualHome(env)) === realPath(core.home) ? [] : [usualHome(env)];
  const hidden = [...SECRETS.map((name) => `~/${name}`), ...homes, ...settings.sandbox.hide].map(real);
  const hide = [...new Set([...(above?.hide ?? []), ...hidden])];
  const write = above?.write ?? settings.sandbox.write.map(real);
  const directory = parent && above ? directoryBelow(core, draft, parent) : directoryOfRoot(core, draft);
  const covering = hide.find((path) => isInside(realPath(draft.spec.cwd), path));
  if (covering) throw refusal(`A sandbox hides ${covering}, so a child cannot work there. Choose another directory.`);
  return { sandbox: { directory, write, hide, env: above ? above.env : settings.sandbox.env } };
}

export function boundsOf(child: Pick<ChildRow, "spec">): Bounds | undefined {
  return optionsOf<SandboxOptions>(child).sandbox;
}

/** The folder that a sandboxed child may write as its own. */
export function directoryOf(core: Core, child: ChildRow): string {
  return worktreeOf(core, child.id)?.path ?? boundsOf(child)?.directory ?? child.spec.cwd;
}

/** Whether a path lies in what a sandboxed child may write. */
export function mayWrite(core: Core, child: ChildRow, path: string): boolean {
  return [directoryOf(core, child), ...(boundsOf(child)?.write ?? [])].some((folder) => isInside(path, folder));
}

/** Another agent may take over a child, but not so that it escapes a sandbox that is due. */
export function requireFittingAgent(child: ChildRow): void {
  const { sandbox, exemptAsFunction } = optionsOf<SandboxOptions>(child);
  if (runnerOf(child) === null ? !sandbox : !exemptAsFunction) return;
  const reason = "a function has no sandbox, so it and a sandboxed agent cannot take over from each other";
  throw refusal(`${child.spec.agent} cannot go on with this child: ${reason}. Start a new child.`);
}

/** Its bounds in `directory`. If that is a copy of the user's checkout, what is hidden in that is hidden there too. */
export function boundsIn(core: Core, child: ChildRow, directory: string): Bounds | undefined {
  const bounds = boundsOf(child);
  if (!bounds) return undefined;
  const original = originalOf(core, directoryOf(core, child));
  const copies = bounds.hide
    .filter((path) => isInside(path, original))
    .map((path) => join(directory, relative(original, path)));
  return { ...bounds, hide: [...bounds.hide, ...copies] };
}

/** What every one of these allows. */
export function strictest(all: Bounds[]): Bounds {
  const isAllowed = (path: string): boolean => all.every(({ write }) => write.some((each) => isInside(path, each)));
  const union = (key: "write" | "hide"): string[] => [...new Set(all.flatMap((bounds) => bounds[key]))];
  const env = all[0]?.env?.filter((name) => all.every((bounds) => bounds.env?.includes(name)));
  return { write: union("write").filter(isAllowed), hide: union("hide"), env };
}

function requireSupported({ agent, remote, spec }: Draft): void {
  if (agent.runner === null) {
    throw refusal(`${agent.name} is a function of your own program, which no sandbox can hold. Choose an ACP agent.`);
  }
  if (remote) throw refusal("A sandbox does not reach to a worker. Leave out --remote, or give --no-sandbox.");
  // A conversation is kept alive unasked, and does without.
  if (optionsOf<{ keepAlive?: number }>({ spec }).keepAlive && !spec.inPerson) {
    throw refusal("A sandbox ends all of its processes with the run. Leave out --keep-alive: a follow-up still works.");
  }
  requireBubblewrap();
}

function directoryOfRoot(core: Core, { spec }: Draft): string | undefined {
  const { home } = core;
  if (worktreePlanOf({ spec })) return undefined;
  const cwd = realPath(spec.cwd);
  const around = worktreeAround(core, cwd);
  if (around) return around.path;
  if (isInside(cwd, realPath(home))) {
    throw refusal(`A sandbox hides broodkit's home, ${home}, so a child cannot work there. Choose another directory.`);
  }
  return cwd;
}

/** It gets its parent's whole directory, since the parent could swap any folder inside that for a link. */
function directoryBelow(core: Core, { spec }: Draft, parent: ChildRow): string | undefined {
  const directory = directoryOf(core, parent);
  const worktree = worktreePlanOf({ spec });
  if (worktree && worktree.repository === worktreeAround(core, directory)?.repository) return undefined;
  const cwd = realPath(spec.cwd);
  if (!mayWrite(core, parent, cwd)) {
    throw refusal(`${parent.id} is sandboxed, and cannot write ${cwd}. Start its child within ${directory}.`);
  }
  return worktree ? undefined : directory;
}

function refusal(message: string): BroodError {
  return new BroodError("refused", message);
}
