import { createHash } from "node:crypto";
import { z } from "zod";
import { type Failure, type Lifecycle, type Run, RunFailure } from "../../lifecycle/index.js";
import { defineFeature, option, optionsOf, runnerOf } from "../feature.js";
import { isLimit, resetOf } from "./parking.js";

/** The variables that can make the same agent and model another account's. */
const OF_AN_ACCOUNT = /^(?!BROOD_|OPENCODE_SERVER_).*(KEY|TOKEN|URL|CONFIG|PROFILE|HOME$)/;

const ignoring = new WeakSet<Run>();

/** Lets the run's next session start whatever is known. A follow-up is how a person says that a limit is gone. */
export function ignoreKnownLimits(run: Run): void {
  ignoring.add(run);
}

/** Remembers each limit until it resets, and fails a run on that model before it starts. */
export const knownLimits = defineFeature({
  options: {
    /** A person has typed this command, and may have topped up. Only a limit that is met after that holds it back. */
    typed: option(z.boolean()),
  },
  hooks({ life }) {
    const limits = new Map<string, { failure: Failure; metAt: number }>();
    return {
      plan: ({ call, request, keep }) => keep({ typed: call.actor().child === undefined ? request.typed : undefined }),
      followUp: () => ignoreKnownLimits,
      beforeSession(run) {
        if (ignoring.delete(run) || limits.size === 0) return;
        for (const [key, { failure }] of limits) if (resetOf(failure) <= life.clock.now()) limits.delete(key);
        const known = limits.get(keysOf(life, run)[0]);
        const { typed } = optionsOf<{ typed?: boolean }>(life.child(run.child.id));
        if (!known || (typed && known.metAt < run.row.startedAt)) return;
        const hint = "Another child has met this limit, so this one was not started. If it is gone, send a follow-up.";
        throw new RunFailure({ ...known.failure, hint });
      },
      beforeFailure(run, failure, prompted) {
        const holds = prompted && isLimit(failure) && resetOf(failure) > life.clock.now();
        if (holds) for (const key of keysOf(life, run)) limits.set(key, { failure, metAt: life.clock.now() });
        return false;
      },
      runEnded(run) {
        if (limits.size === 0 || run.row.outcome?.state !== "completed") return;
        const isGone = (key: string): boolean =>
          run.row.number > 1 || (limits.get(key)?.metAt ?? 0) < run.row.startedAt;
        for (const key of keysOf(life, run).filter(isGone)) limits.delete(key);
      },
    };
  },
});

/** What a run's limit is remembered by: one key for the model that was asked for, and one for that in use. */
function keysOf(life: Lifecycle, run: Run): [string, string] {
  const child = life.child(run.child.id);
  const runner = runnerOf(child) ?? child.spec.agent;
  const variables = Object.entries(run.env ?? {}).filter(([name]) => OF_AN_ACCOUNT.test(name));
  const account = createHash("sha256").update(JSON.stringify(variables.sort())).digest("hex");
  const key = (model: string | undefined): string => JSON.stringify([runner, model, account]);
  return [key(child.spec.model), key(child.model ?? child.spec.model)];
}
