import { statSync } from "node:fs";
import { resolve } from "node:path";
import { readSchemaFile } from "../config/json-file.js";
import { readMcpConfig } from "../config/mcp-config.js";
import type { Settings } from "../config/settings.js";
import { budgetsOver } from "../features/budget/index.js";
import type { Fallback } from "../features/fallback/index.js";
import { originIn } from "../features/fork/index.js";
import { anchored, childPolicy, type Policy, rootPolicy, type Wanted } from "../features/permissions/policy.js";
import { parseRule } from "../features/permissions/rules.js";
import { planWorktree } from "../features/worktrees/plan.js";
import { originalOf } from "../features/worktrees/worktree.js";
import type { Environment } from "../lifecycle/driver.js";
import { BroodError } from "../lifecycle/failures/errors.js";
import type { ChildRow, Spec } from "../lifecycle/store.js";
import { choose, type Where } from "./choose-agent.js";
import { isInRepository, queueFor } from "./remote.js";
import { type Parsed, wantsWorktree } from "./requests.js";
import { type Options, optionsOf } from "./run-options.js";
import type { Supervisor } from "./supervisor.js";

export interface Origin {
  /** The caller's, from which relative paths are taken. */
  cwd: string;
  env: Environment;
  parent: ChildRow | undefined;
  /** The child that it is a fork of. */
  source?: ChildRow;
}

/** Works out what a new child is from the request, the settings and its parent, or refuses before anything starts. */
export function plan(
  supervisor: Supervisor,
  request: Parsed["spawn"],
  origin: Origin,
): { spec: Spec; notes: string[] } {
  const { env, parent, source } = origin;
  const cwd = resolve(origin.cwd, request.cwd ?? ".");
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new BroodError("usage", `cwd: ${cwd} is not a directory. Create it, or give another.`);
  const settings = supervisor.settings(cwd, env);
  const { maxCost, maxTokens } = request;
  const remote = queueFor(request, parent, settings);
  const where: Where = {
    remote: remote !== undefined,
    cwd: originalOf(supervisor.life, cwd),
    env,
    settings,
    budgets: [{ maxCost, maxTokens }, ...(parent ? budgetsOver(supervisor.life, parent) : [])],
  };
  const chosen = choose(supervisor, request.agent ?? source?.spec.agent, where);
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
  const policy = above
    ? childPolicy(wanted, parent.spec.cwd === cwd ? above.policy : anchored(above.policy, parent.spec.cwd), refused)
    : rootPolicy(wanted, policyOf(settings));
  const fallback = request.fallback ?? above?.fallback ?? settings.fallback;
  const options: Options = {
    runner: chosen.runner,
    instructions: chosen.instructions,
    policy,
    onLimit: request.onLimit ?? above?.onLimit ?? settings.onLimit,
    fallback,
    fallbacks: fallback.map((target) => fallbackTo(supervisor, target, where, policy)),
    maxCost,
    maxTokens,
    coordinator: request.coordinator,
    leadsTeam: request.team,
    inTeam: request.team || above?.inTeam,
    schema: typeof request.schema === "string" ? readSchemaFile(resolve(origin.cwd, request.schema)) : request.schema,
    check: request.check,
    checkArgs: request.checkArgs,
    share: request.share ?? above?.share ?? settings.share,
    keepAlive: request.keepAlive,
    patience: settings.patience,
    stallTimeout: request.stallTimeout ?? above?.stallTimeout ?? settings.stallTimeout,
    delegate: request.delegate !== false,
    mcpConfig,
    worktree: (remote ? isInRepository(cwd, env) : wantsWorktree(request))
      ? planWorktree(supervisor.home, cwd, env)
      : undefined,
  };
  const depth = parent ? parent.ancestors.length + 1 : 0;
  if ((request.coordinator || request.team) && (!options.delegate || depth >= limits.depth)) {
    throw new BroodError(
      "usage",
      "A coordinator or a team's lead must be able to delegate, which --no-delegate or limits.depth rules out.",
    );
  }
  return {
    spec: {
      agent: chosen.name,
      model: request.model ?? (chosen.name === source?.spec.agent ? source.spec.model : chosen.model),
      origin: source && originIn(supervisor.life, source),
      cwd,
      remote,
      inPerson: request.inPerson,
      timeout: request.timeout,
      limits,
      options,
    },
    notes,
  };
}

/** From "AGENT" or "AGENT:MODEL". The child keeps its instructions and its policy, unless a definition narrows them. */
export function fallbackTo(supervisor: Supervisor, target: string, where: Where, policy: Policy): Fallback {
  const [name, ...model] = target.split(":");
  const { runner, instructions, readOnly, ...chosen } = choose(supervisor, name, where);
  const options: Partial<Options> = {
    runner,
    ...(instructions && { instructions }),
    ...(readOnly && { policy: { ...policy, readOnly } }),
  };
  return { agent: chosen.name, model: model.join(":") || chosen.model, options };
}

function policyOf({ permissions, allow, permissionTimeout }: Settings): Policy {
  return { mode: permissions, allow: allow.map(parseRule), readOnly: false, timeout: permissionTimeout };
}
