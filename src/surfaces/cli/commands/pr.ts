import { BroodError } from "../../../failures/errors.js";
import { printable } from "../../../failures/printable.js";
import { someOf } from "../../../failures/some-of.js";
import { formatTime } from "../../../format.js";
import type { Answers } from "../../../supervisor/api.js";
import { BroodCommand, type JsonOptions } from "../command.js";
import type { Link } from "../daemon-link.js";
import { EXIT_CODES } from "../exit-codes.js";
import { type DaemonOption, daemonOption, withSupervisor } from "../hosting.js";
import type { JobOption } from "../options.js";
import { print, printJson, tell, tellNote } from "../output.js";

type Flags = Partial<Record<"each" | "draft" | "follow" | "background" | "dryRun", boolean>>;
type Options = JsonOptions<JobOption & DaemonOption & Flags & { base?: string }>;

export const prCommand = new BroodCommand("pr", "push a job's branch, and open a pull request")
  .description(
    "Push a job's branch with your own git, and open a pull request for it or update the one that is open. " +
      "Its body is the job's status, with each task's evidence. Nothing is merged.",
  )
  .option("--job <name>", "that job (default: this project's newest)")
  .option("--each", "a pull request for each task; tasks that need each other share one")
  .option("--draft", "open it as a draft")
  .option("--base <branch>", "the branch to merge it into (default: the one that the job began from)")
  .option("--follow", "give review comments and failed checks to the authors, until it is merged or closed")
  .option("-b, --background", "with --follow: return at once, and have the daemon follow")
  .option("--dry-run", "say what would be pushed, and send nothing")
  .addOption(daemonOption())
  .json()
  .examples("brood pr", "brood pr --each --draft", "brood pr --follow --background")
  .action((options: Options) => withSupervisor(options, (link) => pr(link, options)));

async function pr(
  link: Link,
  { job: named, each, draft, base, follow, background, dryRun, json }: Options,
): Promise<void> {
  if (background && !follow)
    throw new BroodError("usage", "Only a follow goes on in the background. Give --follow too.");
  const published = await link.ask("pr", { job: named, each, draft, base, follow, dryRun });
  const { job, pullRequests, notes, leftOut } = published;
  if (json) await printJson(pullRequests.map(({ url, branch, tasks, file }) => ({ url, branch, tasks, file })));
  else await print(printable(linesOf(published, dryRun).join("\n")));
  for (const note of [...notes, ...leftOut]) tellNote(note);
  if (leftOut[0]) process.exitCode = EXIT_CODES.failed;
  if (!follow || dryRun) return;
  if (!background) return followAloud(link, job);
  await link.ask("followPullRequests", { job, background });
  tell(`Following in the background. \`brood status\` tells of it, and \`brood cancel --job ${job}\` stops it.`);
}

function linesOf({ pullRequests, base }: Answers["pr"], dryRun = false): string[] {
  return pullRequests.flatMap(({ url, branch, tasks, file, title, body, isNew }) => {
    const what = `${branch} into ${base}, with ${someOf(tasks, 10).replace(/\s+/g, " ") || "no task"}`;
    if (dryRun)
      return [`Would ${isNew ? "open" : `update ${url}`}: ${what}`, ...(pullRequests[1] ? [] : ["", title, "", body])];
    return file
      ? `Pushed ${branch}. The pull request's text is in ${file}`
      : `${isNew ? "Opened" : "Updated"} ${url} · ${what}`;
  });
}

/** Follows, and prints the events that tell of it. */
async function followAloud(link: Link, job: string): Promise<void> {
  let { after } = await link.ask("events", {});
  async function printNews(signal?: AbortSignal): Promise<void> {
    for (let more = true; more || signal; ) {
      const page = await link.ask("events", { after, job, wait: signal !== undefined }, signal);
      ({ after, more } = page);
      for (const event of page.events) {
        if (event.type !== "pull-request" || event.note.startsWith("Following has stopped")) continue;
        tell([formatTime(event.at), event.url, event.note].filter(Boolean).join(" "));
      }
    }
  }
  tell("Following until no pull request is open. Ctrl-C stops that.");
  const over = new AbortController();
  const following = link.ask("followPullRequests", { job }).finally(() => over.abort());
  await Promise.allSettled([following, printNews(over.signal)]);
  await Promise.allSettled([printNews()]);
  await following;
}
