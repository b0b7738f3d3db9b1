import { statSync } from "node:fs";
import { resolve } from "node:path";
import { chooseAgent } from "../config/catalog.js";
import { readMcpConfig } from "../config/mcp-config.js";
import type { Settings } from "../config/settings.js";
import { BroodError } from "../failures/errors.js";
import type { Environment } from "../lifecycle/driver.js";
import type { ChildRow, Spec } from "../lifecycle/store.js";
import { childPolicy, type Policy, rootPolicy, type Wanted } from "../permissions/policy.js";
import { parseRule } from "../permissions/rules.js";
import { type Options, optionsOf } from "./options.js";
import type { Parsed } from "./requests.js";
import type { Supervisor } from "./supervisor.js";

export interface Origin {
  /** The caller's, from which relative paths are taken. */
  cwd: string;
  env: Environment;
  parent: ChildRow | undefined;
}

interface Chosen extends Pick<Options, "runner" | "instructions"> {
  name: string;
  model?: string;
  readOnly: boolean;
  notes: string[];
}

/** Works out what a new child is from the request, the settings and its parent, or refuses before anything starts. */
export function plan(
  supervisor: Supervisor,
  request: Parsed["spawn"],
  origin: Origin,
): { spec: Spec; notes: string[] } {
  const { env, parent } = origin;
  const cwd = resolve(origin.cwd, request.cwd ?? ".");
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new BroodError("usage", `cwd: ${cwd} is not a directory.`);
  const settings = supervisor.settings(cwd, env);
  const chosen = choose(supervisor, settings, request.agent, { cwd, env });
  const notes = [...settings.notes, ...chosen.notes];
  const above = parent && optionsOf(parent);
  const limits = parent?.spec.limits ?? settings.limits;
  const mcpConfig = request.mcpConfig && resolve(origin.cwd, request.mcpConfig);
  if (mcpConfig) readMcpConfig(mcpConfig, env);

  const wanted: Wanted = {
    mode: request.permissions,
    allow: request.allow,
    readOnly: chosen.readOnly,
    timeout: request.permissionTimeout,
  };
  const refused = (what: string): number =>
    notes.push(`${what} is left out: a child has no more permission than its parent.`);
  const options: Options = {
    runner: chosen.runner,
    instructions: chosen.instructions,
    policy: above ? childPolicy(wanted, above.policy, refused) : rootPolicy(wanted, policyOf(settings)),
    patience: settings.patience,
    stallTimeout: request.stallTimeout ?? above?.stallTimeout ?? settings.stallTimeout,
    delegate: request.delegate !== false && (parent ? parent.ancestors.length + 1 : 0) < limits.depth,
    mcpConfig,
  };
  return {
    spec: { agent: chosen.name, model: request.model ?? chosen.model, cwd, timeout: request.timeout, limits, options },
    notes,
  };
}

function choose(
  { home, functions }: Supervisor,
  settings: Settings,
  asked: string | undefined,
  where: Omit<Origin, "parent">,
): Chosen {
  const name = asked ?? settings.defaultAgent;
  if (name !== undefined && functions.has(name)) return { name, readOnly: false, notes: [] };
  try {
    const { runner, notes, ...chosen } = chooseAgent(settings, name, { ...where, home });
    const fetched = runner.fetched
      ? [`${runner.name} is not installed, so it is run through npx as ${runner.fetched}.`]
      : [];
    return { ...chosen, runner: runner.name, notes: [...notes, ...fetched] };
  } catch (error) {
    if (!(error instanceof BroodError) || functions.size === 0) throw error;
    throw new BroodError(error.code, `${error.message} This program also has ${[...functions.keys()].join(", ")}.`);
  }
}

function policyOf({ permissions, allow, permissionTimeout }: Settings): Policy {
  return { mode: permissions, allow: allow.map(parseRule), readOnly: false, timeout: permissionTimeout };
}
