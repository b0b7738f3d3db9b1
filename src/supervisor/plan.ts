import { statSync } from "node:fs";
import type { z } from "zod";
import { requireTemporal } from "../agents/remote/packages.js";
import { readAttachments } from "../config/attachments.js";
import { expandTilde } from "../config/home.js";
import { readMcpConfig } from "../config/mcp-config.js";
import { projectOf } from "../config/project.js";
import type { Settings } from "../config/settings.js";
import { resolveFrom } from "../config/working-directory.js";
import { type Draft, optionsOf, optionTraits, type Planned } from "../features/feature.js";
import { guardSpawn } from "../features/sandbox/index.js";
import { BroodError, type ChildRow, type NewChild, type Spec } from "../lifecycle/index.js";
import { type Origin, worktreePlanOf } from "../worktrees/index.js";
import { findChild, namesakeNotes, requireAccess } from "./access.js";
import type { OwnCall } from "./call.js";
import { findOrigin, planOwnWorktree } from "./plan-worktree.js";
import { type DriverOptions, spawnInput } from "./run-options.js";

type Request = z.output<typeof spawnInput>;

const KEPT = Object.entries(spawnInput.shape).flatMap(([key, schema]) => {
  const keep = optionTraits.get(schema)?.keep;
  return keep ? [{ key, inherited: keep === "inherited" }] : [];
});

/** Works out what a new child is from the request, the settings and its parent, or refuses before anything starts. */
export async function prepareSpawn(call: OwnCall, request: Request, given?: Origin): Promise<() => Planned> {
  // This comes before the guard, which has to judge the folder that is meant.
  request.cwd &&= expandTilde(request.cwd, call.env ?? {});
  guardSpawn(call, request);
  if ((request.key ?? request.after) !== undefined && request.job === undefined)
    throw new BroodError("usage", "A key is known only within a job. Give --job NAME too.");
  if (request.fork !== undefined) request.agent ??= call.find(request.fork).spec.agent;
  const planned = await plan(call, request, given ?? (await findOrigin(call, request)));
  return () => {
    if (call.caller.who.turn?.result) throw new BroodError("refused", "This turn has ended, so it can start no child.");
    const { notes, child, by } = planned;
    return { ...planned, notes: [...notes, ...namesakeNotes(call.life, child.name, by)] };
  };
}

async function plan(call: OwnCall, request: Request, origin: Origin | undefined): Promise<Planned> {
  const { caller, mayRead } = call;
  const by = caller.actor(request.inbox, request.env);
  const { env = {} } = by;
  const above = request.parent ?? by.child;
  const parent = above === undefined ? undefined : findChild(call, above, by);
  if (parent && parent.id !== by.child) requireAccess({ only: "descendants", act: "give children to" }, parent, by);
  if (parent?.damaged) throw new BroodError("refused", `The record of ${parent.id} is damaged. Choose another parent.`);

  const cwd = resolveFrom(call.cwd, request.cwd);
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new BroodError("usage", `cwd: ${cwd} is not a directory. Create it, or give another.`);
  const settings = call.settings(cwd, env);
  const remote = queueFor(request, parent, settings);
  const where = { cwd, env, settings, mayRead, remote: remote !== undefined };
  const agent = call.chooseAgent(request.agent, { ...where, parent });
  const mcpConfig = request.mcpConfig && resolveFrom(call.cwd, request.mcpConfig);
  const notes = [...settings.notes, ...agent.notes];
  if (mcpConfig) readMcpConfig(mcpConfig, env, notes);

  const { runner, instructions } = agent;
  const project = (parent && optionsOf<DriverOptions>(parent).project) ?? projectOf(call.originalDirectory(cwd));
  const { job } = parent ? optionsOf<DriverOptions>(parent) : {};
  const [{ patience }, delegate] = [settings, request.delegate !== false];
  const options: Partial<DriverOptions> = { project, job, runner, instructions, mcpConfig, patience, delegate };
  keepOptions(options, request, parent?.spec.options ?? {}, settings);
  const { model = agent.model, inPerson, timeout, name } = request;
  const limits = parent?.spec.limits ?? settings.limits;
  const spec: Spec = { agent: agent.name, model, cwd, remote, inPerson, timeout, limits, options };
  const keep = (kept: unknown): void => void Object.assign(options, kept);
  const draft: Draft<Request> = { call, request, parent, project, agent, spec, notes, keep, ...where };
  await planOwnWorktree(call, draft, origin);
  for (const hook of call.hooks) if (hook.plan) await hook.plan(draft);

  const attached = request.attach?.map((path) => resolveFrom(call.cwd, path));
  const attachments = attached && readAttachments(attached, mayRead);
  const mode = request.background ? "background" : "foreground";
  if (request.description && worktreePlanOf({ spec })) spec.options = { ...spec.options, title: request.description };
  const child: NewChild = { name, parent, task: request.description || request.prompt, mode, spec };
  return { child, prompt: { type: "prompt", text: request.prompt, attachments }, by, notes };
}

function keepOptions(options: object, request: Request, ofParent: object, settings: Settings): void {
  for (const { key, inherited } of KEPT) {
    const usual = inherited ? (Reflect.get(ofParent, key) ?? Reflect.get(settings, key)) : undefined;
    const given: unknown = Reflect.get(request, key);
    Reflect.set(options, key, given === undefined ? usual : given);
  }
}

/** The queue of remote workers that a request asks for, if it asks for one. */
function queueFor(request: Request, parent: ChildRow | undefined, settings: Settings): string | undefined {
  if (request.remote === undefined && !request.onWorker) return undefined;
  const queue = request.remote ?? parent?.spec.remote ?? settings.remoteQueue;
  const missing = "No queue of remote workers is set up (the setting remoteQueue). Run it on this machine.";
  if (queue === undefined) throw new BroodError("usage", missing);
  if (request.mcpConfig)
    throw new BroodError("usage", "A worker runs only its own commands, so --mcp-config cannot go with --remote.");
  requireTemporal();
  return queue;
}
