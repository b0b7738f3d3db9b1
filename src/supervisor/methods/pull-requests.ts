import { z } from "zod";
import { variables } from "../../config/values.js";
import * as jobs from "../../jobs/index.js";
import { BroodError } from "../../lifecycle/index.js";
import { method, type OwnCall } from "../call.js";
import { holdEnvironment, MOST_RESTARTS } from "../daemon/restarter.js";
import { jobOf, ofJob } from "./morning.js";

const flag = z.boolean().optional();
const inputs = ofJob.extend({ env: variables.optional() });

export const pr = method({
  /** With `follow`, it only sees to it that the pull requests can be followed. */
  input: inputs.extend({ each: flag, draft: flag, base: z.string().optional(), dryRun: flag, follow: flag }),
  access: { only: "person", act: "pushes a branch" },
  route: "act",
  async handle(call, request): Promise<jobs.Published & { job: string; base: string }> {
    const job = await jobOf(call, request);
    const target = await jobs.openTarget(call, job, request);
    const noForge = (so: string): string =>
      `${target.remotes.push} is on no known forge, so ${so}. ${jobs.NAME_THE_FORGE}`;
    if (request.follow && !target.location)
      throw new BroodError("usage", `${noForge("there is nothing to follow")} Nothing was pushed.`);
    const published = await jobs.publish(target, request);
    if (!target.location) published.notes.push(noForge("opening the pull request is left to you"));
    return { ...published, job: job.name, base: target.base };
  },
});

/** Unless it is for the `background`, it answers once no pull request is open. */
export const followPullRequests = method({
  input: inputs.extend({ background: flag }),
  access: { only: "person", act: "follows pull requests" },
  async handle(call, request): Promise<void> {
    const job = await jobOf(call, request);
    await (request.background ? followCovered(call, job, 0) : jobs.follow(call, job));
  },
});

/** Gives whether that job was being followed. */
export const stopFollowing = method({
  input: ofJob,
  access: { only: "person", act: "stops following pull requests" },
  async handle(call, request): Promise<boolean> {
    const { id } = await jobOf(call, request);
    const wasFollowed = jobs.isFollowing(call, id);
    await jobs.stopFollowing(call, id);
    return wasFollowed;
  },
});

/** Goes on with the follows whose restarter the caller is. */
export async function resumeFollows(call: OwnCall, token: string): Promise<void> {
  for (const job of jobs.jobsWhere(call)) {
    const { restarter } = jobs.followRowOf(call, job.id) ?? {};
    if (restarter?.token === token) await followCovered(call, job, restarter.count);
  }
}

function followCovered(call: OwnCall, job: jobs.JobRow, restarts: number): Promise<void> {
  const { env } = call.actor();
  const held = call.isRestarted && env && restarts < MOST_RESTARTS ? holdEnvironment(call, env) : undefined;
  return jobs.followInBackground(call, job, {
    restarter: held && { token: held.token, count: restarts + 1 },
    release: held?.release,
  });
}
