import { type Child, isLive, type Report } from "../../records.js";
import type { Api, Promoted, Started } from "../../supervisor/api.js";
import { logChildren } from "./ci/progress.js";
import { StepSummary } from "./ci/step-summary.js";
import type { JsonOptions } from "./command.js";
import type { Held, Link } from "./daemon-link.js";
import { EXIT_CODES, exitCodeOfReport } from "./exit-codes.js";
import { type DaemonOption, withSupervisor } from "./hosting.js";
import { Interrupts } from "./interrupts.js";
import { isWatched } from "./live/foreground.js";
import { print, printJson, stderr, tell, tellNote } from "./output.js";
import { printReport } from "./print-report.js";
import { type Progress, quietProgress } from "./progress.js";

type Options = JsonOptions<DaemonOption & { background?: boolean }>;
type Ending = Report | Promoted;

/** What `run` and `send` share: start the work, stay with it until its report or its promotion, and print that. */
export function runAndWait(start: (api: Api) => Promise<Started>, options: Options): Promise<void> {
  return withSupervisor(options, async (link) => {
    await link.ready();
    // Caught from before the child exists, or an early Ctrl-C would promote what it was meant to cancel.
    const interrupts = new Interrupts();
    const started = await link.once(start);
    for (const note of started.notes) tellNote(note);
    if (options.background) return printChild(started.child, options);

    const leaving = new AbortController();
    // A command that is the supervisor stays for the report, even if someone promotes its child.
    const promotable = started.foreground && options.daemon !== false;
    const waiting = Promise.allSettled([waitFor(link, started, promotable, leaving.signal)]);
    const progress = await openProgress(link, started, promotable, options);
    const stopLogging = logChildren(link, [started.child.id]);
    interrupts.onFirst(() => {
      if (!started.foreground) return leaving.abort();
      progress.cancelling = true;
      link.ask("cancel", { id: started.child.id }).catch((error: unknown) => leaving.abort(error));
    });
    const [waited] = await waiting;
    stopLogging();
    interrupts.release();

    if (waited.status === "rejected") {
      await progress.close();
      if (started.foreground || !leaving.signal.aborted) throw waited.reason;
      const { id } = started.child;
      process.exitCode = EXIT_CODES.cancelled;
      return tell(
        `Stopped waiting; ${id} goes on. \`brood wait ${id}\` gets its report, \`brood cancel ${id}\` ends it.`,
      );
    }
    const { value, acknowledge } = waited.value;
    if (!("type" in value)) {
      await progress.close();
      return printChild(value, options);
    }
    process.exitCode = exitCodeOfReport(value);
    const summary = new StepSummary();
    summary.addReport(value, started.child.name);
    await summary.write(link);
    await printReport(value, { json: options.json, shown: await progress.close(value), model: started.child.model });
    await acknowledge();
  });
}

function waitFor(link: Link, started: Started, promotable: boolean, signal: AbortSignal): Promise<Held<Ending>> {
  const { child, prompt, run } = started;
  let attempts = 0;
  return link.take((api) => {
    // After a daemon's death the child is no longer in our foreground, but we still want its outcome.
    const foreground = promotable && attempts++ === 0;
    return api.wait({ id: child.id, prompt, run, foreground, settled: run !== undefined }, signal);
  });
}

async function openProgress(link: Link, started: Started, promotable: boolean, { json }: Options): Promise<Progress> {
  if (json || !isWatched()) return quietProgress(link, { under: started.child.id });
  const { LiveProgress } = await import("./live/live-progress.js");
  return new LiveProgress(link, started, promotable);
}

async function printChild(child: Child, { json }: Options): Promise<void> {
  if (json) return printJson([child]);
  await print(child.id);
  if (!process.stderr.isTTY || !isLive(child.state)) return;
  tell(stderr.colors.dim(`Working in the background. For its report: brood wait ${child.id}`));
}
