import { BroodError, definedOnly } from "../../lifecycle/index.js";
import type { PullRequest } from "../../records.js";
import type { Api } from "../../supervisor/api.js";
import { warnOf } from "./handle.js";
import type { JobOptions } from "./plans.js";
import { checkSignal } from "./signal.js";

export interface PullRequestOptions extends JobOptions {
  /** A pull request for each task, and not one for the job's branch. */
  each?: boolean;
  draft?: boolean;
  /** The branch that they are to be merged into. By default, the one that the job began from. */
  base?: string;
  /** Gives review comments and failed checks to the authors, and resolves once no pull request is open. */
  follow?: boolean;
  /** With `follow`: resolves at once, and the supervisor goes on following. */
  background?: boolean;
  /** Gives what would be pushed, and sends nothing. */
  dryRun?: boolean;
  /** Laid over the environment, as for the token. */
  env?: Record<string, string | undefined>;
  signal?: AbortSignal;
}

export async function pr(api: Api, { background, signal, ...options }: PullRequestOptions): Promise<PullRequest[]> {
  checkSignal(signal);
  if (background && !options.follow)
    throw new BroodError("usage", "background: only a follow goes on there, so give `follow` too.");
  const { job, pullRequests, notes, leftOut } = await api.pr(options, signal);
  warnOf([...notes, ...leftOut]);
  if (options.follow && !options.dryRun)
    await api.followPullRequests({ job, cwd: options.cwd, env: options.env, background }, signal);
  return pullRequests.map(({ url, branch, tasks, file }) => definedOnly({ url, branch, tasks, file }));
}
