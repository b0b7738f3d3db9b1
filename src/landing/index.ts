import { z } from "zod";
import { name } from "../config/values.js";
import { type Call, type Core, defineFeature, id, method, option, text } from "../features/feature.js";
import { planCommand, requireCommand } from "../features/permissions/index.js";
import { childrenOf, findJob } from "../jobs/index.js";
import { BroodError, isLive, type Merge } from "../lifecycle/index.js";
import { requireBranchName, requireWorktree } from "../worktrees/index.js";
import { landFromRun } from "./queue/from-run.js";
import { LANDINGS, settleLandings } from "./queue/landing.js";
import { holdRequestedJobs, MERGE_REQUESTS, mergeChildren, resumeRequests, underWay } from "./queue/on-request.js";
import { planMerge } from "./queue/plan.js";
import { mergeQueue } from "./queue/queue.js";
import { headingOf } from "./queue/verdict.js";

export type { Merge } from "../lifecycle/index.js";
export { type LineProgress, mergeQueue } from "./queue/queue.js";

const mergeInput = z.strictObject({
  ids: z.array(id).default([]),
  job: name.optional(),
  /** Where to look for the job first, if not where the caller is. */
  cwd: z.string().optional(),
  /** An empty one overrides the setting. */
  check: z.string().optional(),
  resolve: z.boolean().optional(),
  into: z.string().optional(),
  dryRun: z.boolean().optional(),
  message: text.optional(),
});

/** The merge queue. It lands the work in children's worktrees on a branch: when asked, or as each run completes. */
export const merge = defineFeature({
  options: {
    merge: option(z.boolean(), { flag: "--merge", help: "give it a worktree, and land its work when it completes" }),
    mergeCheck: option(z.string(), {
      flag: "--merge-check <command>",
      help: "a command that must pass before the branch moves",
    }),
    into: option(z.string(), { flag: "--into <branch>", help: "the branch to land on (default: the current one)" }),
  },
  migrations: { 2: `${LANDINGS}; ${MERGE_REQUESTS}` },
  hooks(core) {
    const fromRun = landFromRun(core);
    let releaseJobs = (): void => undefined;
    return {
      ...fromRun,
      runStarted(run, takenUp) {
        mergeQueue(core).withdraw(run.child.id, "it went back to work before that landed; merge it again afterwards");
        fromRun.runStarted?.(run, takenUp);
      },
      pruned(children) {
        for (const child of children) mergeQueue(core).withdraw(child, "it was pruned before its work landed");
      },
      async opening() {
        // The runs that a crash cut off end before the requests are resumed.
        releaseJobs = holdRequestedJobs(core);
        const checkouts = core.database.all<{ top: string }>("SELECT DISTINCT top FROM landings");
        // What cannot be settled now stays stored. The next merge there tries again, and says what is wrong.
        await Promise.allSettled(checkouts.map(({ top }) => settleLandings(core, top, process.env)));
      },
      opened() {
        resumeRequests(core);
        releaseJobs();
      },
      beforePlan(_, request) {
        if (request.merge) Object.assign(request, { worktree: true });
        else if ((request.mergeCheck ?? request.into) !== undefined)
          throw new BroodError("usage", "--merge-check and --into say how work is merged. Give --merge too.");
      },
      plan(draft) {
        planCommand(core, draft, draft.request.mergeCheck);
        planMerge(draft);
      },
      busy: () => mergeQueue(core).isBusy || underWay(core).size > 0,
    };
  },
  methods: {
    /** Resolves with a record for each child, in order. The merges go on if the caller leaves. */
    merge: method({ input: mergeInput, access: { only: "descendants", act: "merge" }, route: "act", handle: mergeAll }),
    /** With `after`, it answers only once something has changed since that revision. */
    mergeProgress: method({
      input: z.strictObject({ after: z.number().optional() }),
      access: "tree",
      async handle(call, { after }) {
        const { changes } = call.life;
        await changes.until("tree", () => changes.revision !== after || undefined, call.signal);
        return { lines: mergeQueue(call).progress, revision: changes.revision };
      },
    }),
  },
});

/** Nothing is merged unless each child that is named has a worktree of its own. */
async function mergeAll(
  call: Call & Core,
  { ids, job, cwd, ...wanted }: z.output<typeof mergeInput>,
): Promise<Merge[]> {
  const { life } = call;
  if (wanted.into !== undefined) requireBranchName(wanted.into, call.env ?? process.env);
  if (wanted.check) await requireCommand(call, wanted.check);
  const named = new Set(ids.map((each) => requireWorktree(life, call.find(each)).owner));
  const ofJob = job === undefined ? [] : childrenOf(call, findJob(call, job, cwd));
  const all = [...new Set([...named, ...ofJob.map(({ id }) => id)])].map((id) => life.child(id));
  const chosen = all.filter(({ id, state }) => named.has(id) || state === "completed" || underWay(call).has(id));
  const merges = new Map((await mergeChildren(call, chosen, wanted)).map((one) => [one.child, one]));
  return all.map(({ id, state }): Merge => {
    const reason = isLive(state) ? "it is still live" : state === "failed" ? "it failed" : "it was cancelled";
    return (
      merges.get(id) ?? {
        ...headingOf(life, id, { branch: wanted.into, dryRun: wanted.dryRun }),
        state: "skipped",
        reason,
      }
    );
  });
}
