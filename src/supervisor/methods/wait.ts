import { z } from "zod";
import { variables } from "../../config/values.js";
import { id } from "../../features/feature.js";
import { requestedMerge } from "../../landing/index.js";
import { abortable, bringEnvironment, lendSlot, waitForReport } from "../../lifecycle/index.js";
import type { Child, Report } from "../../records.js";
import { inbox as inboxName, method } from "../call.js";
import type { Taken } from "../caller.js";
import { coverRun } from "../daemon/restarter.js";
import { inheriting, takeWithInherited } from "../deserted-inboxes.js";
import { resumeFollows } from "./pull-requests.js";

export type Promoted = Child & { state: "background" };

/** Gives a Child only to a `foreground` wait, once the child is in the background. */
export const wait = method({
  input: z.strictObject({
    id,
    /** Wait for the run that carries this prompt, not for the current or last one. */
    prompt: z.string().optional(),
    /** Or for this run. */
    run: z.int().positive().optional(),
    /** Return as soon as the child is in the background. */
    foreground: z.boolean().optional(),
    /** If a merge of the ended child is under way, wait for that first, so that the report tells of it. */
    settled: z.boolean().optional(),
    /** Read the report without taking it. */
    peek: z.boolean().optional(),
    inbox: inboxName,
    /** For a run that has lost its environment in a restart. */
    env: variables.optional(),
  }),
  access: "tree",
  async handle(call, request): Promise<Taken<Report | Promoted>> {
    const { life, caller, actor, find, view, signal } = call;
    const { id, reportsTo } = find(request.id);
    const by = inheriting(actor(), reportsTo);
    const merging = request.settled && !life.live.has(id) && requestedMerge(call, id);
    if (merging) await lendSlot(life, by, id, () => abortable(merging, signal));
    try {
      const { value, lease } = await waitForReport(life, { ...request, child: id }, by, signal);
      if (value !== "promoted") return await caller.handOver({ value, lease }, signal);
      return { value: { ...view(id), state: "background" } };
    } finally {
      if (request.foreground) caller.stopWaiting(id);
    }
  },
});

/** Gives the caller's environment to a tree that waits on `caller`, as a wait would, and returns at once. */
export const proceed = method({
  input: z.strictObject({ id }),
  access: { only: "person", act: "lends a tree an environment" },
  route: "act",
  handle: ({ life, actor, find }, request): void => bringEnvironment(life, find(request.id).root, actor()),
});

/** Gives the caller's environment to the runs and the follows whose restarter it is. */
export const restarted = method({
  input: z.strictObject({ token: z.string() }),
  access: { only: "person", act: "lends a tree an environment" },
  async handle(call, { token }): Promise<void> {
    for (const run of call.life.live.values()) {
      if (run.row.restarter?.token !== token) continue;
      bringEnvironment(call.life, run.child.root, call.actor());
      coverRun(call, run);
    }
    call.life.changes.announce("tree");
    await resumeFollows(call, token);
  },
});

export const inbox = method({
  input: z.strictObject({ wait: z.boolean().optional(), inbox: inboxName }),
  access: "tree",
  handle: async ({ life, caller, actor, signal }, { wait = false }) =>
    caller.handOver(await takeWithInherited(life, actor(), wait, signal), signal),
});

/** Says that what was taken has reached its reader, or with `received: false` that it will not. */
export const acknowledge = method({
  input: z.strictObject({ lease: z.number(), received: z.boolean().optional() }),
  access: "tree",
  handle: ({ caller }, { lease, received = true }) => caller.acknowledge(lease, received),
});
