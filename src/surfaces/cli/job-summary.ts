import type { Link } from "./daemon-link.js";
import { stderr, tell } from "./output.js";
import { jobLine, nextSteps } from "./view/jobs.js";

/** How a job stands, and the commands that come next. */
export async function summarizeJob(link: Link, job: string): Promise<void> {
  for (const status of await link.ask("jobStatus", { job })) {
    tell(["", jobLine(status.summary, stderr), ...nextSteps(status, stderr)].join("\n"));
  }
}
