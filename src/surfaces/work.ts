// What the command and the library share of `work`: from a plan and options to the map that does it.
import { BroodError } from "../failures/errors.js";
import { someOf } from "../failures/some-of.js";
import { onlyThese, orderOf, type Plan, readPlan, rowsOfPlan } from "../plans/index.js";
import { startingOrder } from "../plans/order.js";
import { namesIn, parseTemplate } from "../plans/rows/template.js";
import type { Task } from "../records.js";
import type { Api, Requests } from "../supervisor/api.js";

export interface PreparedWork {
  plan: Plan;
  job: string;
  into: string;
  /** Those that are to be done, in the order in which they would start, each with its own check. */
  tasks: (Task & { check?: string })[];
  /** How many have landed on an earlier night, and how many `only` leaves out. */
  landed: number;
  unchosen: number;
  notes: string[];
  /** Gives the map. Throws if it may not start. Nothing, if there is no task to do. */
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
  const ask = (tasks: { key: string; title: string }[]): ReturnType<Api["surveyWork"]> =>
    survey({ plan: plan.source, tasks: tasks.map(({ key, title }) => ({ key, title })), options: given });
  const { options, hasCheck } = await ask([]);
  const { prompt = "{task}", check, key, branch, message, concurrency, fresh, background: _, ...each } = options;
  // A prompt that names no value is what every task is told first.
  const template = namesIn(parseTemplate(prompt, [])).length > 0 ? prompt : `${prompt}\n\n{task}`;
  const templates = { prompt: template, check, key, branch, message };
  const filled = plan.tasks[0]
    ? rowsOfPlan(plan.name, plan.tasks, plan.background, templates, false)
    : { rows: [], warnings: [] };

  const { done } = await ask(filled.rows);
  const isDone = new Set(done.map((task) => task.key));
  const chosen = only?.length ? onlyThese(filled.rows, only, plan.name) : filled.rows;
  const rows = chosen.filter((row) => !isDone.has(row.key));
  const byKey = new Map(rows.map((row) => [row.key, row]));
  const { job, into } = options;
  const retitled = done.flatMap((task) => (task.isRetitled ? task.key : []));
  const wayOut = "If they are new tasks, give them new keys, or give --job a new name.";
  return {
    plan,
    job,
    into,
    tasks: startingOrder(orderOf(rows)).map((own) => {
      const { title = "", after = [], check: ofTask } = byKey.get(own) ?? {};
      return { job, key: own, title, after, outcome: "waiting", branch: into, verdicts: [], check: ofTask };
    }),
    landed: done.length,
    unchosen: filled.rows.length - done.length - rows.length,
    notes: [
      ...plan.notes,
      ...filled.warnings,
      ...(retitled[0]
        ? [`These keys have landed with other titles, and are not done again: ${someOf(retitled, 10)}. ${wayOut}`]
        : []),
    ],
    request() {
      if (!hasCheck) throw new BroodError("usage", NO_CHECK);
      if (rows.length === 0) return undefined;
      const night = { open: filled.rows.map((row) => row.key) };
      const common = {
        each: { ...each, check: "check" in filled ? filled.check : undefined },
        concurrency,
        fresh,
        recap: false,
      };
      return { ...common, source: plan.source.path, plan: plan.source, night, template, rows };
    },
  };
}
