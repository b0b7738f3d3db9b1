import { z } from "zod";
import { BroodError, type ChildRow } from "../../lifecycle/index.js";
import { startingOrder } from "../../plans/order.js";
import { BODY, type Bytes, decode } from "../../store/decode.js";
import { type Core, optionsOf } from "../feature.js";

export interface TeamOptions {
  /** It leads a team, to which all its descendants belong. */
  leadsTeam?: boolean;
  inTeam?: boolean;
}

/** One entry of a team's list. It can be claimed while it is pending and all that block it are completed. */
export interface TeamTask {
  /** From 1, within its team. */
  id: number;
  subject: string;
  description?: string;
  blockedBy: number[];
  status: "pending" | "in_progress" | "completed";
  owner?: string;
  /** What its last owner had to say of it. */
  note?: string;
}

/** A team's list, as one member uses it. Nothing here awaits, so each change is atomic. */
export class TaskList {
  readonly #team: string;

  constructor(
    private readonly core: Core,
    private readonly member: ChildRow,
  ) {
    const lead = [member.id, ...member.ancestors].find((id) => optionsOf<TeamOptions>(core.life.child(id)).leadsTeam);
    if (lead === undefined)
      throw new BroodError("usage", `${member.id} is in no team. \`brood run --team\` starts one.`);
    this.#team = lead;
  }

  all(): TeamTask[] {
    const sql = `SELECT id, ${BODY} FROM tasks WHERE team = ? ORDER BY id`;
    const rows = this.core.database.all<{ id: number; body: Bytes }>(sql, this.#team);
    return rows.map(({ id, body }) => decode<TeamTask>(body, SHAPE) ?? standIn(id));
  }

  /** Only a task that exists can block another, so there are no circles. */
  create({ subject, description, blockedBy }: Pick<TeamTask, "subject" | "description" | "blockedBy">): TeamTask {
    const all = this.all();
    for (const id of blockedBy) find(all, id);
    return this.#save({ id: (all.at(-1)?.id ?? 0) + 1, subject, description, blockedBy, status: "pending" });
  }

  /** That task, or with no id the one that is ready and has the longest chain behind it, if any is ready. */
  claim(id: number | undefined): TeamTask | undefined {
    const all = this.all();
    const task =
      id === undefined
        ? inStartingOrder(all).find((each) => each.status === "pending" && blockers(all, each).length === 0)
        : find(all, id);
    if (!task) return undefined;
    const waitsFor = blockers(all, task);
    if (task.status !== "pending") refuse(`Task ${id} is ${task.status}, by ${task.owner}. Claim another.`);
    if (waitsFor.length > 0) refuse(`Task ${id} is blocked by ${waitsFor.join(", ")}. Claim another.`);
    return this.#save({ ...task, status: "in_progress", owner: this.member.id });
  }

  /** For its owner, or for the lead. */
  update(id: number, status: "pending" | "completed", note?: string): TeamTask {
    const all = this.all();
    const task = find(all, id);
    const { id: by } = this.member;
    if (task.owner !== by && by !== this.#team)
      refuse(`Task ${id} is not yours. ${task.owner ? `Ask ${task.owner}.` : "Claim it first."}`);
    if (status === "completed" && blockers(all, task).length > 0) refuse(`Task ${id} is still blocked.`);
    const owner = status === "pending" ? undefined : (task.owner ?? by);
    return this.#save({ ...task, status, owner, note: note ?? task.note });
  }

  #save(task: TeamTask): TeamTask {
    const { database, life } = this.core;
    database.write("REPLACE INTO tasks (team, id, body) VALUES (?, ?, ?)", this.#team, task.id, JSON.stringify(task));
    life.changes.announce("tree");
    return task;
  }
}

const SHAPE = z.object({ id: z.int(), subject: z.string(), blockedBy: z.array(z.int()), status: z.string() });

/** A damaged task keeps its number, and blocks what it blocked until someone completes it. */
function standIn(id: number): TeamTask {
  const description = "Ask the lead what it was, and whether it is done.";
  return { id, subject: "(its record is damaged)", description, blockedBy: [], status: "pending" };
}

function inStartingOrder(all: TeamTask[]): TeamTask[] {
  const open = new Map(all.filter(({ status }) => status !== "completed").map((task) => [task.id, task]));
  return startingOrder(new Map([...open].map(([id, { blockedBy }]) => [id, blockedBy]))).flatMap(
    (id) => open.get(id) ?? [],
  );
}

function blockers(all: TeamTask[], { blockedBy }: TeamTask): number[] {
  return blockedBy.filter((id) => all.some((task) => task.id === id && task.status !== "completed"));
}

function find(all: TeamTask[], id: number): TeamTask {
  return all.find((task) => task.id === id) ?? refuse(`There is no task ${id}. task_list shows them.`);
}

function refuse(why: string): never {
  throw new BroodError("refused", why);
}
