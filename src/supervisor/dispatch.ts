import { validate } from "../config/validate.js";
import type { Access, Method } from "../features/feature.js";
import { guardCall, mayReadFor } from "../features/sandbox/index.js";
import { findJob, jobsWhere, treesOf } from "../jobs/index.js";
import type { Actor, Environment } from "../lifecycle/index.js";
import { directoryWithin, findChild, requireAccess, requirePerson } from "./access.js";
import type { Api } from "./api.js";
import type { OwnCall, Supervisor } from "./call.js";
import { Caller, type Who } from "./caller.js";
import { view } from "./child-record.js";
import { METHODS } from "./methods/index.js";
import { prepareSpawn } from "./plan.js";
import { spawnInput } from "./run-options.js";

type AnyMethod = Method<typeof spawnInput, unknown, unknown, OwnCall>;

const methods = new Map(Object.entries(METHODS) as unknown as [string, AnyMethod][]);

/** A caller's way in. Each request is validated and guarded first, and each answer waits until it is stored. */
export function admit(supervisor: Supervisor, who: Who): { api: Api; caller: Caller } {
  const { life } = supervisor;
  const caller = new Caller(life, who);

  async function carryOut(name: string, given: unknown, signal: AbortSignal): Promise<unknown> {
    const { input, access, handle } = methods.get(name) as AnyMethod;
    const request = validate(input, given);
    requirePerson(access, who);
    const call = callOf(supervisor, caller, signal, access, request);
    guardCall(call, name, request);
    if (request.fromTool && request.cwd !== undefined) request.cwd = directoryWithin(call, request.cwd);
    const answer = await handle(call, request);
    await life.store.saved();
    return answer;
  }

  const bound = (name: string) => (given: unknown, signal?: AbortSignal) =>
    caller.call(signal, (own) => carryOut(name, given, own));
  return { api: Object.fromEntries([...methods.keys()].map((name) => [name, bound(name)])) as Api, caller };
}

/** What a method is carried out with. Its request may speak for an `inbox`, and add to the `env` of what it starts. */
export function callOf(
  supervisor: Supervisor,
  caller: Caller,
  signal: AbortSignal,
  access: Access,
  { inbox, env }: { inbox?: string; env?: Environment } = {},
): OwnCall {
  const { life } = supervisor;
  const { who } = caller;
  const actor = (): Actor => caller.actor(inbox, env);
  const call: OwnCall = Object.assign(Object.create(supervisor) as Supervisor, {
    caller,
    signal,
    cwd: who.cwd,
    env: who.env,
    mayRead: mayReadFor(supervisor, who.child),
    actor,
    find: (reference, needed: Access = access) => requireAccess(needed, findChild(call, reference, actor()), who),
    view: (id) => view(supervisor, life.child(id)),
    spawnInput,
    prepareSpawn: (spawn, origin) => prepareSpawn(call, spawn, origin),
    treesOfJob: (job, cwd) => treesOf(call, findJob(call, job, cwd)),
    projectOfJob: (name, optional) =>
      optional && jobsWhere(call, { name }).length === 0 ? undefined : findJob(call, name).project,
  } satisfies Omit<OwnCall, keyof Supervisor>);
  return call;
}
