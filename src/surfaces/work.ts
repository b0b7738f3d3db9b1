// What the command and the library share of `work`: from a plan and options to the map that does it.
import { BroodError } from "../failures/errors.js";
import { someOf } from "../failures/some-of.js";
import { onlyThese, orderOf, type Plan, type PlanRow, readPlan, rowsOfPlan } from "../plans/index.js";
import { startingOrder } from "../plans/order.js";
import { namesIn, parseTemplate } from "../plans/rows/template.js";
import type { Task } from "../records.js";
import type { Answers, Api, Requests } from "../supervisor/api.js";

export interface PreparedWork {
  plan: Plan;
  job: string;
  into: string;
  /** Those that are to be done, in the order in which they would start, each with its own check. */
  tasks: (Task & { check?: string })[];
  /** How many have landed on an earlier night, how many were dropped, and how many `only` leaves out. */
  landed: number;
  dropped: number;
  unchosen: number;
  notes: string[];
  /** Gives the map. Throws if it may not start. Nothing, if there is no task to do and no job to bring up to date. */
  request(): Requests["map"] | undefined;
}

const NO_CHECK =
  "There is no check, so nothing would show that the branch is green. Run `brood init`, or give --merge-check COMMAND.";

/** Reads a plan, and works out what is left of it and on which terms. It starts nothing. */
export async function prepareWork(
  survey: Api["surveyWork"],
  path: string,
  { only, ...given }: { only?: string[] } & Record<string, unknown>,
): Promise<PreparedWork> {
  const plan = readPlan(path);
  const ask = (tasks: PlanRow[]): ReturnType<Api["surveyWork"]> =>
    survey({ plan: plan.source, tasks: tasks.map(({ key, values }) => ({ key, values })), options: given });
  const { options, hasCheck, isKnown } = await ask([]);
  const { prompt = "{task}", check, key, branch, message, concurrency, fresh, background: _, ...each } = options;
  // A prompt that names no value is what every task is told first.
  const template = namesIn(parseTemplate(prompt, [])).length > 0 ? prompt : `${prompt}\n\n{task}`;
  const templates = { prompt: template, check, key, branch, message };
  const filled = rowsOfPlan(plan.name, plan.tasks, plan.background, templates, false);

  const surveyed = await ask(filled.rows);
  const open = filled.rows.map((row) => row.key);
  const chosen = only?.length ? onlyThese(filled.rows, only, plan.name) : filled.rows;
  const anew = new Set([...(fresh ? (only?.length ? only : open) : []), ...surveyed.lost]);
  const done = new Set(surveyed.done.flatMap((task) => (anew.has(task.key) ? [] : task.key)));
  const rows = new Map(chosen.filter((row) => !done.has(row.key)).map((row) => [row.key, row]));
  const { job, into } = options;
  const dropped = surveyed.done.filter((task) => task.isDropped && done.has(task.key)).length;
  return {
    plan,
    job,
    into,
    tasks: startingOrder(orderOf([...rows.values()])).map((own) => {
      const { title, after, check: ofTask } = rows.get(own) as PlanRow;
      return { job, key: own, title, after, outcome: "waiting", branch: into, verdicts: [], check: ofTask };
    }),
    landed: done.size - dropped,
    dropped,
    unchosen: open.length - done.size - rows.size,
    notes: [...plan.notes, ...filled.warnings, ...notesOnEarlierNights(surveyed, done)],
    request() {
      if (rows.size > 0 && !hasCheck) throw new BroodError("usage", NO_CHECK);
      if (rows.size === 0 && !isKnown) return undefined;
      const night = { open, redo: [...anew].filter((own) => rows.has(own)) };
      const common = { each: { ...each, check: filled.check }, concurrency, recap: false };
      return { ...common, source: plan.source.path, plan: plan.source, night, template, rows: [...rows.values()] };
    },
  };
}

function notesOnEarlierNights({ done, lost, elsewhere }: Answers["surveyWork"], leftOut: Set<string>): string[] {
  const edited = done.flatMap(({ key, isEdited }) => (isEdited && leftOut.has(key) ? key : []));
  return [
    edited[0] &&
      `These have landed with another text, and are not done again: ${someOf(edited, 10)}. If one is a new task, give it a new key, or give --fresh --only KEY.`,
    lost[0] &&
      `The work of these is neither on the branch nor in your checkout any more, so they are done anew: ${someOf(lost, 10)}.`,
    elsewhere &&
      `The job ${elsewhere.job} has landed these already: ${someOf(elsewhere.keys, 10)}. To go on with that job, give --job ${elsewhere.job}.`,
  ].flatMap((note) => note || []);
}
