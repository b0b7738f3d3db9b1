import { listAgents } from "../config/catalog.js";
import type { Settings } from "../config/settings.js";
import { originalOf } from "../features/worktrees/worktree.js";
import type { Environment } from "../lifecycle/driver.js";
import { BroodError } from "../lifecycle/failures/errors.js";
import type { ChildRow } from "../lifecycle/store.js";
import { callLimitOf, delegationTools, type Tools } from "../surfaces/mcp/tools/index.js";
import type { Api, Catalog } from "./api.js";
import { optionsOf } from "./run-options.js";
import type { Supervisor } from "./supervisor.js";

export function catalogIn(settings: Settings, where: { cwd: string; env: Environment; home: string }): Catalog {
  return { ...listAgents(settings, where), promoteAfter: settings.promoteAfter };
}

/** The agents that could be run from a directory, this program's functions first. */
export function catalogOf({ home, life, functions, settings }: Supervisor, cwd: string, env: Environment): Catalog {
  const catalog = catalogIn(settings(cwd, env), { cwd: originalOf(life, cwd), env, home });
  const own = [...functions.keys()].map((name) => ({ name, source: "settings" as const, installed: true }));
  return { ...catalog, agents: [...own, ...catalog.agents.filter(({ name }) => !functions.has(name))] };
}

/** The delegation tools of a child, whose `api` acts as that child. */
export function toolsFor(
  supervisor: Supervisor,
  child: ChildRow,
  env: Environment,
  api: Api,
  callLimit?: number,
): Tools {
  const { agent, model, cwd } = child.spec;
  const { inTeam, delegate } = optionsOf(child);
  const { agents, promoteAfter } = readableCatalog(supervisor, cwd, env);
  return delegationTools(api, {
    agents,
    promoteAfter: callLimitOf(promoteAfter, callLimit),
    self: { id: child.id, agent, model, inTeam, delegate },
  });
}

/** Settings that were broken during a run must not take its tools away. A spawn names the fault. */
function readableCatalog(supervisor: Supervisor, cwd: string, env: Environment): Catalog {
  try {
    return catalogOf(supervisor, cwd, env);
  } catch (error) {
    if (error instanceof BroodError) return { agents: [], problems: [] };
    throw error;
  }
}
