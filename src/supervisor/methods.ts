import { resolve } from "node:path";
import { trustProject } from "../config/trust.js";
import { BroodError } from "../failures/errors.js";
import { cancel, cancelTree } from "../lifecycle/cancellation.js";
import type { Actor, Lifecycle } from "../lifecycle/lifecycle.js";
import { promote } from "../lifecycle/promotion.js";
import { type Prompted, send, spawn } from "../lifecycle/prompting.js";
import type { ChildRow } from "../lifecycle/store.js";
import { readPage } from "../lifecycle/transcript.js";
import { blocking, checkWait, takeInbox, waitForReport } from "../lifecycle/waiting.js";
import type { Api, Promoted, Started } from "./api.js";
import type { Caller } from "./caller.js";
import { find } from "./find.js";
import { plan } from "./plan.js";
import type { Method, Parsed } from "./requests.js";
import type { Supervisor } from "./supervisor.js";
import { lastReport, listRows, view } from "./view.js";

export interface Call extends Supervisor {
  caller: Caller;
  signal: AbortSignal;
}

type Methods = { [M in Method]: (call: Call, request: Parsed[M]) => ReturnType<Api[M]> };

/** The Api, on requests that have been validated. */
export const methods: Methods = {
  async spawn({ life, caller, settings, functions }, request) {
    const by = caller.actor(request.inbox);
    if (caller.who.turn?.result) throw new BroodError("refused", "This turn has ended, so it can start no child.");
    const above = request.parent ?? by.child;
    const parent = above === undefined ? undefined : find(life, above, by);
    if (parent && parent.id !== by.child) requireDescendant(parent, by, "give children to");
    const cwd = resolve(caller.who.cwd, request.cwd ?? ".");
    const env = by.env ?? {};
    const { spec, notes } = plan(request, {
      cwd,
      env,
      settings: settings(cwd, env),
      parent,
      functions: [...functions.keys()],
    });
    const mode = request.background ? "background" : "foreground";
    return started(
      life,
      caller,
      spawn(life, { name: request.name, parent, prompt: request.prompt, mode, spec }, by),
      notes,
    );
  },

  async send({ life, caller }, request) {
    const by = caller.actor(request.inbox);
    const { id } = find(life, request.id, by);
    if (!request.background) checkWait(life, id, by);
    const mode = request.background ? "background" : "foreground";
    return started(life, caller, await send(life, id, { type: "prompt", text: request.prompt }, mode, by), []);
  },

  async wait({ life, caller, signal }, { id: reference, inbox, ...wait }) {
    const by = caller.actor(inbox);
    const { id } = find(life, reference, by);
    try {
      const { value, lease } = await waitForReport(life, { child: id, ...wait }, by, signal);
      if (value !== "promoted") return await caller.handOver({ value, lease }, signal);
      return { value: { ...view(life, life.child(id)), state: "background" } satisfies Promoted };
    } finally {
      if (wait.foreground) caller.stopWaiting(id);
    }
  },

  async inbox({ life, caller, signal }, { wait = false, inbox }) {
    return caller.handOver(await takeInbox(life, caller.actor(inbox), wait, signal), signal);
  },

  async acknowledge({ caller }, { lease }) {
    caller.acknowledge(lease);
  },

  async cancel({ life, caller }, request) {
    const by = caller.actor();
    const child = find(life, request.id, by);
    requireDescendant(child, by, "cancel");
    const runs = await (request.tree ? cancelTree : cancel)(life, child.id);
    return [...new Set([child.id, ...runs.map((run) => run.child.id)])].map((id) => view(life, life.child(id)));
  },

  async promote({ life, caller }, request) {
    const { id } = find(life, request.id, caller.actor());
    const run = life.live.get(id);
    if (run) promote(life, run);
    return view(life, life.child(id));
  },

  async show({ life, caller }, request) {
    const child = find(life, request.id, caller.actor());
    return { child: view(life, child), task: child.task, report: lastReport(life, child) };
  },

  async list({ life, caller, signal }, { all = false, under, after }) {
    const by = caller.actor();
    const reference = under ?? (by.child && life.child(by.child).root);
    const top = reference === undefined ? undefined : find(life, reference, by);
    await life.changes.until("tree", () => life.changes.revision !== after || undefined, signal);
    const rows = listRows(life, all, top);
    return {
      children: rows.map((row) => view(life, row)),
      tasks: Object.fromEntries(rows.map(({ id, task }) => [id, task])),
      revision: life.changes.revision,
    };
  },

  async read({ life, caller, signal }, { id: reference, after = 0, follow = false }) {
    const by = caller.actor();
    const { id } = find(life, reference, by);
    const following = (): boolean => follow && life.live.has(id);
    const ready = (): true | undefined => !following() || life.store.lastPosition(id) > after || undefined;
    await blocking(life, by, undefined, ready, () => life.changes.until(`transcript:${id}`, ready, signal));
    const page = readPage(life.store, id, after);
    return { ...page, more: following() || life.store.lastPosition(id) > page.position };
  },

  async answer({ desk, caller }, { request, allow }) {
    requirePerson(caller, "answers a permission request");
    desk.answer(request, allow);
  },

  async trust({ home, caller }) {
    requirePerson(caller, "trusts a project");
    return trustProject(home, caller.who.cwd);
  },
};

function started(
  life: Lifecycle,
  caller: Caller,
  { run, item, position, foreground }: Prompted,
  notes: string[],
): Started {
  if (foreground) caller.holdInForeground(run);
  return { child: view(life, life.child(run.child.id)), prompt: item.id, position, foreground, notes };
}

function requireDescendant(child: ChildRow, by: Actor, act: string): void {
  if (by.child === undefined || child.ancestors.includes(by.child)) return;
  throw new BroodError("refused", `You can ${act} only your own descendants, and ${child.id} is not one.`);
}

function requirePerson(caller: Caller, act: string): void {
  if (caller.who.child !== undefined) throw new BroodError("refused", `Only a person ${act}, never an agent.`);
}
