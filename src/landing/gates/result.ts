import { z } from "zod";
import { isGivenSlashCommand, lastRun } from "../../features/children.js";
import { method, text } from "../../features/feature.js";
import { addressOf, BroodError, isPrompt, textOf, unread } from "../../lifecycle/index.js";
import type { Stores } from "../../store/child-table.js";
import { type Attempt, defineGate } from "../gate.js";
import { landedCommits } from "../queue/commits.js";
import { latestVerdict, objectionsInARow, verdictsOf } from "../verdicts.js";
import { isToLand } from "./merge.js";

const endTaskInput = z.strictObject({ outcome: z.enum(["blocked", "unneeded"]), reason: text.max(4000) });

type Declaration = z.output<typeof endTaskInput>;

declare module "../../lifecycle/store.js" {
  interface RunRow {
    /** What the child has said with `end_task` since it was last prompted. */
    declared?: Declaration;
  }
}

/** An agent that may give up cheats far less, so every objection ends with this. */
export const WAY_OUT =
  "If the task cannot be done properly, call end_task with the outcome blocked and your reason. " +
  "That is a good answer, and far better than work that only looks done.";

const BRIEFING =
  "Your work is judged before it lands. Do not weaken, skip or remove a test, or change how the tests are run, so " +
  "that a check passes, and put no secret, installed package or cache among your changes. " +
  `${WAY_OUT} If you find that nothing has to change, call end_task with the outcome unneeded.`;

const LONGEST_REASON = 4000;

/** Keeps out work that its author has given up on, and does not take no work for done. */
export const resultGate = defineGate({
  name: "result",
  isForLanding: true,
  isAlwaysRun: true,
  termsOf: (attempt) => JSON.stringify(declarationOf(attempt) ?? null),
  tries: () => 2,
  order(attempt) {
    if (!attempt.run || declarationOf(attempt)?.outcome === "blocked") return undefined;
    return "Either do the task, or leave every file as it was and call end_task with the outcome unneeded and your reason.";
  },

  async judge(attempt, change) {
    const { core, child, run } = attempt;
    const { outcome, reason = "" } = declarationOf(attempt) ?? {};
    const hasWork = change !== undefined && !change.isEmpty;
    const objection = { state: "failed", details: "" } as const;
    if (outcome === "blocked") return { ...objection, summary: reason };
    if (outcome && hasWork) return { ...objection, summary: "It was said that nothing had to change, but files have." };
    if (outcome) return { state: "passed", summary: reason };
    if (hasWork || !run || landedCommits(core, child).length > 0) return undefined;

    const { store } = core.life;
    const wasAsked = objectionsInARow(core, child, "result", run.row.number) > 0;
    const lastWords = wasAsked && textOf(store, { child, said: store.lastSaid(child, run.row.number) }, LONGEST_REASON);
    return { ...objection, summary: lastWords || "No file was changed, and no reason was given for that." };
  },

  hooks: (core) => ({
    configureSession({ child }, { tools, instructions }) {
      const run = core.life.live.get(child.id);
      if (!run || !isToLand({ core, child: child.id, run })) return;
      tools.add("ending");
      if (!isGivenSlashCommand(child)) instructions.push(BRIEFING);
    },
    turnStarted(run) {
      const { id } = run.child;
      if (!run.row.declared || !unread(core.life.store, addressOf(id)).some(isPrompt)) return;
      // A turn that only meets the objection of an earlier gate takes nothing back.
      const isEarly = ["schema", "workers"].some((gate) => latestVerdict(core, id, gate)?.state === "failed");
      if (!isEarly) run.save({ declared: undefined });
    },
  }),
});

export const endTask = method({
  input: endTaskInput,
  access: "tree",
  handle(call, declared): void {
    const run = call.life.live.get(call.actor().child ?? "");
    if (!run || !isToLand({ core: call, child: run.child.id, run }))
      throw new BroodError("refused", "Only a child whose work is to land can end its task, and only while it runs.");
    run.save({ declared });
  },
});

export function declarationOf({ core: { life }, child }: Pick<Attempt, "core" | "child">): Declaration | undefined {
  return lastRun(life, life.child(child))?.declared;
}

/** Whether that run of the child's ended with its task not done, though it completed. */
export function wasBlockedIn(stores: Stores, child: string, run: number): boolean {
  return verdictsOf(stores, child).findLast((each) => each.gate === "result" && each.run === run)?.state === "failed";
}
