import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { chooseAgent } from "../config/catalog.js";
import { parseAgentAndModel } from "../config/values.js";
import { optionsOf } from "../features/feature.js";
import { boundsOf, confinementOf } from "../features/sandbox/index.js";
import type { Site } from "../landing/index.js";
import { BroodError, type ChildRow, type Spec } from "../lifecycle/index.js";
import { withoutRepository } from "../system/git.js";
import type { Confine } from "../system/launch.js";
import { withScratchWorktree } from "../worktrees/index.js";
import type { OwnCall } from "./call.js";
import { examine } from "./methods/doctor.js";
import { unattendedEnvironment } from "./unattended-environment.js";

type Role = { role: string; agent: string; model?: string };

/**
 * Starts the author, the reviewer and each fallback as far as an open session, as `brood doctor` does, and throws if one
 * fails. An agent may run a project's hooks as it starts, so a sandboxed one does that in a worktree of the commit.
 */
export async function requireAgents(
  call: OwnCall,
  { authors, worktree, env, scope }: Site,
  commit: string,
): Promise<void> {
  const { spec } = authors[0] as ChildRow;
  const settings = call.settings(spec.cwd, env);

  async function faultOf({ role, agent, model }: Role, cwd: string, confine?: Confine): Promise<string | undefined> {
    if (call.functions.includes(agent)) return undefined;
    const chosen = chooseAgent(settings, agent, { cwd: spec.cwd, env, home: call.home });
    const isLeftToSetup = (word: string): boolean =>
      !isAbsolute(word) && existsSync(join(spec.cwd, word)) && !existsSync(join(cwd, word));
    if (chosen.runner.fetched || chosen.runner.command.some(isLeftToSetup)) return undefined;
    const asAgent = Object.assign(Object.create(call), { env: unattendedEnvironment(env, chosen.runner, settings) });
    const withModel = { ...chosen, model: model ?? chosen.model };
    const { status, kind, message, hint = "" } = await examine(asAgent, settings, withModel, cwd, confine);
    return status === "missing" || kind ? `The ${role} ${agent} does not start. ${message} ${hint}`.trim() : undefined;
  }
  const faultsIn = (cwd: string, confine?: Confine): Promise<(string | undefined)[]> =>
    Promise.all(rolesOf(spec).map((role) => faultOf(role, cwd, confine)));
  const confineIn = (path: string, checksOut = true): Confine | undefined =>
    confinementOf(call, authors, () => undefined, { path, repository: worktree.repository, checksOut });

  const making = { env: withoutRepository(env), signal: scope.signal, confineIn };
  const faults = boundsOf({ spec })
    ? await withScratchWorktree(call, worktree, commit, making, (path) => faultsIn(path, confineIn(path, false)))
    : await faultsIn(spec.cwd);
  scope.signal.throwIfAborted();
  if (faults.some(Boolean))
    throw new BroodError("refused", `${faults.filter(Boolean).join("\n")} Nothing was started.`);
}

/** Each agent and model once, in its first role. Only the reviewer of a remote child runs here. */
function rolesOf(spec: Spec): Role[] {
  const { review, fallbacks = [] } = optionsOf<{ review?: string; fallbacks?: Omit<Role, "role">[] }>({ spec });
  const roles: Role[] = [
    { role: "agent", agent: spec.agent, model: spec.model },
    ...(review ? [{ role: "reviewer", ...parseAgentAndModel(review) }] : []),
    ...fallbacks.map(({ agent, model }) => ({ role: "fallback", agent, model })),
  ].filter(({ role }) => !spec.remote || role === "reviewer");
  return roles.filter((one) => one === roles.find(({ agent, model }) => agent === one.agent && model === one.model));
}
