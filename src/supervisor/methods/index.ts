import { trustProject } from "../../config/trust.js";
import { attend, keepChoice } from "../../features/editor/index.js";
import { mapRows } from "../../features/map/index.js";
import { diffChild, listMergeable, mergeChild, pruneTrees } from "../../features/merge/index.js";
import { TaskList } from "../../features/team/task-list.js";
import { originalOf } from "../../features/worktrees/worktree.js";
import { cancel, cancelTree } from "../../lifecycle/cancellation.js";
import { BroodError } from "../../lifecycle/failures/errors.js";
import { promote } from "../../lifecycle/promotion.js";
import { isLive } from "../../lifecycle/records.js";
import { takeInbox, waitForReport } from "../../lifecycle/waiting.js";
import { find, requireDescendant, requireOwn } from "../access.js";
import type { Api, Promoted } from "../api.js";
import type { Call, Caller } from "../caller.js";
import { catalogOf } from "../catalog.js";
import { lastReport, listRows, rowsBelow, view } from "../child-record.js";
import type { Method, Parsed } from "../requests.js";
import { activityOf } from "./activity.js";
import { doctor } from "./doctor.js";
import { read, readBack } from "./read.js";
import { sendMessage, sendPrompt, spawnChild } from "./send.js";
import { timelineOf } from "./timeline.js";

type Methods = { [M in Method]: (call: Call, request: Parsed[M]) => ReturnType<Api[M]> };

/** The Api, on requests that have been validated. */
export const methods: Methods = {
  spawn: spawnChild,
  map: mapRows,
  send: sendPrompt,
  message: sendMessage,
  diff: diffChild,
  mergeable: listMergeable,
  merge: mergeChild,
  doctor,
  read,
  readBack,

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

  async acknowledge({ caller }, { lease, received = true }) {
    caller.acknowledge(lease, received);
  },

  async cancel({ life, pool, caller }, request) {
    const by = caller.actor(request.inbox);
    const child = find(life, request.id, by);
    requireDescendant(child, by, "cancel");
    if (request.mine) requireOwn(life, child, by);
    const runs = await (request.tree ? cancelTree : cancel)(life, child.id);
    if (request.tree)
      await pool.forgetAll((id) => life.store.child(id)?.ancestors.concat(id).includes(child.id) ?? true);
    return [...new Set([child.id, ...runs.map((run) => run.child.id)])].map((id) => view(life, life.child(id)));
  },

  async promote({ life, caller }, request) {
    const { id } = find(life, request.id, caller.actor());
    const run = life.live.get(id);
    if (run) promote(life, run);
    return view(life, life.child(id));
  },

  async show({ life, caller }, request) {
    const child = find(life, request.id, caller.actor(request.inbox));
    return { child: view(life, child), task: child.task, report: lastReport(life, child) };
  },

  async list({ life, caller, signal }, { all = false, under, mine, inbox, after }) {
    const by = caller.actor(inbox);
    const reference = under ?? (by.child && life.child(by.child).root);
    const top = reference === undefined ? undefined : find(life, reference, by);
    await life.changes.until("tree", () => life.changes.revision !== after || undefined, signal);
    const rows = mine
      ? rowsBelow(life, by.address).filter(({ state }) => all || isLive(state))
      : listRows(life, all, top);
    return {
      children: rows.map((row) => view(life, row)),
      tasks: Object.fromEntries(rows.map(({ id, task }) => [id, task])),
      revision: life.changes.revision,
    };
  },

  async activity({ life, caller }, { ids }) {
    const { child } = caller.actor();
    const rows = ids.flatMap((id) => life.store.child(id) ?? []);
    const visible = rows.filter(({ root }) => child === undefined || root === life.child(child).root);
    return Object.fromEntries(visible.map((row) => [row.id, activityOf(life, row)]));
  },

  async timeline({ life, caller }, { id }) {
    return timelineOf(life, find(life, id, caller.actor()).root);
  },

  async attend(call, request) {
    requirePerson(call.caller, "attends a child");
    return attend(call, request);
  },

  async choose({ life, caller }, { id, ...chosen }) {
    requirePerson(caller, "chooses a model or a mode");
    keepChoice(life, id, chosen);
  },

  action: async ({ desk }, { request }) => desk.actionOf(request),

  async answer({ desk, caller }, { request, allow, always }) {
    requirePerson(caller, "answers a permission request");
    desk.answer(request, allow, always);
  },

  async tasks({ life, tasks, caller }, { id }) {
    return new TaskList(life, tasks, find(life, id, caller.actor())).all();
  },
  createTask: async (call, task) => ownTasks(call).create(task),
  claimTask: async (call, { task }) => ownTasks(call).claim(task),
  updateTask: async (call, { task, status, note }) => ownTasks(call).update(task, status, note),

  async agents(call) {
    return catalogOf(call, call.caller.who.cwd, call.caller.who.env ?? {});
  },

  async prune(call, request) {
    requirePerson(call.caller, "prunes children");
    return pruneTrees(call, request);
  },

  async trust({ home, life, caller }) {
    requirePerson(caller, "trusts a project");
    return trustProject(home, originalOf(life, caller.who.cwd));
  },
};

function requirePerson(caller: Caller, act: string): void {
  if (caller.who.child !== undefined) throw new BroodError("refused", `Only a person ${act}, never an agent.`);
}

/** A claim made by a run that is ending would never be given back. */
function ownTasks({ life, tasks, caller }: Call): TaskList {
  const { child, turn } = caller.actor();
  if (child === undefined || !turn || turn.result)
    throw new BroodError("refused", "Only a teammate, in its turn, changes the task list.");
  return new TaskList(life, tasks, life.child(child));
}
