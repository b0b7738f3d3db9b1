import { z } from "zod";
import { BroodError } from "../../lifecycle/index.js";
import { requireDelegation } from "../coordinator/index.js";
import { type Call, type Core, defineFeature, id, method, option, optionsOf, text } from "../feature.js";
import { TaskList, type TeamOptions } from "./task-list.js";

export type { TeamTask } from "./task-list.js";

const TOGETHER =
  "Teammates share the task list, see each other in list_agents, and can send_message each other by name.";

/** A lead and its descendants, who share a list of tasks. */
export const team = defineFeature({
  options: { team: option(z.boolean(), { flag: "--team", help: "let it lead teammates that share a task list" }) },
  migrations: {
    1: `CREATE TABLE tasks (
     team TEXT NOT NULL REFERENCES children (id) ON DELETE CASCADE,
     id INTEGER NOT NULL,
     body TEXT NOT NULL,
     PRIMARY KEY (team, id)
   ) WITHOUT ROWID`,
  },
  hooks: (core) => ({
    plan(draft) {
      const { request, parent } = draft;
      if (request.team) requireDelegation(draft);
      const inTeam = request.team || (parent && optionsOf<TeamOptions>(parent).inTeam);
      draft.keep({ leadsTeam: request.team, inTeam });
    },
    configureSession({ child }, { instructions, tools }) {
      const { leadsTeam, inTeam } = optionsOf<TeamOptions>(child);
      if (!inTeam) return;
      tools.add("team");
      const part = leadsTeam
        ? "You lead a team. Put the work on its list with task_create, then start named teammates in the background."
        : `You are ${child.name ?? child.id}, on a team. Take work with task_claim and finish it with task_update, until none is ready.`;
      instructions.push(`${part} ${TOGETHER}`);
    },
    /** Returns the claims of a run that did not complete to the list. */
    runEnded(run) {
      const child = core.life.child(run.child.id);
      if (!optionsOf<TeamOptions>(child).inTeam) return;
      const list = new TaskList(core, child);
      const held = list
        .all()
        .flatMap(({ id, status, owner }) => (status === "in_progress" && owner === child.id ? id : []));
      if (held.length === 0) return;
      const completed = run.row.outcome?.state === "completed";
      if (!completed) for (const task of held) list.update(task, "pending");
      const fate = completed ? "It still holds" : "Back on the team's list:";
      run.save({ warnings: [...run.row.warnings, `${fate} task ${held.join(", ")}.`] });
    },
  }),
  methods: {
    /** Those of the team that this child is in. */
    tasks: method({
      input: z.strictObject({ id }),
      access: "tree",
      handle: (call, request) => new TaskList(call, call.find(request.id)).all(),
    }),
    createTask: method({
      input: z.strictObject({ subject: text, description: z.string().optional(), blockedBy: z.array(z.int()) }),
      access: "tree",
      handle: (call, task) => ownTasks(call).create(task),
    }),
    /** Nothing, if no task is ready. */
    claimTask: method({
      input: z.strictObject({ task: z.int().optional() }),
      access: "tree",
      handle: (call, { task }) => ownTasks(call).claim(task),
    }),
    updateTask: method({
      input: z.strictObject({ task: z.int(), status: z.enum(["pending", "completed"]), note: z.string().optional() }),
      access: "tree",
      handle: (call, { task, status, note }) => ownTasks(call).update(task, status, note),
    }),
  },
});

/** A claim made by a run that is ending would never be given back. */
function ownTasks(call: Call & Core): TaskList {
  const { child, turn } = call.actor();
  if (child !== undefined && turn && !turn.result) return new TaskList(call, call.life.child(child));
  throw new BroodError("refused", "Only a teammate, in its turn, changes the task list.");
}
