import { z } from "zod";
import type { Settings } from "../../config/settings.js";
import { validate } from "../../config/validate.js";
import { resolveFrom } from "../../config/working-directory.js";
import {
  adoptMovedJobs,
  callersProject,
  type DoneTask,
  doneAmong,
  jobNameOfPlan,
  jobsWhere,
  landedElsewhere,
  lostAmong,
} from "../../jobs/index.js";
import { definedOnly } from "../../lifecycle/index.js";
import { Git } from "../../system/git.js";
import { method } from "../call.js";
import { spawnInput } from "../run-options.js";

/** What makes a map a night's work. */
const PRESET = { permissions: "approve-all", sandbox: true, onLimit: "wait" };

const workOptions = spawnInput
  .omit({ name: true, description: true, inPerson: true, fromTool: true, after: true })
  .extend({ concurrency: z.int().positive(), fresh: z.boolean(), message: z.string().min(1) })
  .partial();

export interface WorkSurvey {
  /** Those that were given, over the setting `work`, over the preset. */
  options: z.input<typeof workOptions> & { job: string; into: string };
  /** Whether there is a check for the branch. */
  hasCheck: boolean;
  /** Whether the job has been worked before. */
  isKnown: boolean;
  /** The tasks that have landed on an earlier night, and the keys of those among them whose work is gone since. */
  done: DoneTask[];
  lost: string[];
  elsewhere?: { job: string; keys: string[] };
}

/** Throws if the setting `work` has an option that there is not, or a wrong value. */
export function requireWorkSetting({ work }: Settings): void {
  validate(workOptions, work, "The setting work");
}

/** Says on which terms a plan would be worked, and which of its `tasks` are done. It starts nothing. */
export const surveyWork = method({
  input: z.strictObject({
    plan: z.looseObject({ path: z.string(), tag: z.string().optional() }),
    tasks: z.array(z.strictObject({ key: z.string(), values: z.string() })),
    options: z.record(z.string(), z.unknown()),
  }),
  access: { only: "person", act: "works a plan" },
  async handle(call, { plan, tasks, options: given }): Promise<WorkSurvey> {
    const { cwd } = validate(workOptions, given);
    const settings = call.settings(resolveFrom(call.cwd, cwd), call.env ?? {});
    requireWorkSetting(settings);
    const options: z.input<typeof workOptions> = { ...(PRESET as object), ...settings.work, ...definedOnly(given) };
    const project = callersProject(call, options.cwd);
    await adoptMovedJobs(call, project);
    const {
      job = jobNameOfPlan(call, plan, project, resolveFrom(call.cwd, options.cwd)),
      into = `brood-${job}`,
      mergeCheck,
    } = options;
    const [known] = jobsWhere(call, { name: job, project });
    const done = known ? doneAmong(call, known, tasks) : [];
    return {
      options: { ...options, job, into, merge: true },
      hasCheck: (mergeCheck ?? settings.merge.check) !== undefined,
      isKnown: known !== undefined,
      done,
      lost: await lostAmong(Git.in(project, call.env ?? process.env), into, done),
      elsewhere: known ? undefined : landedElsewhere(call, job, project, tasks),
    };
  },
});
