import { setTimeout as sleep } from "node:timers/promises";
import { oneLine } from "../../../failures/printable.js";
import type { LineProgress } from "../../../landing/index.js";
import { isLeft, type Merge } from "../../../records.js";
import type { Requests } from "../../../supervisor/api.js";
import { eventPages } from "../../../supervisor/daemon/event-pages.js";
import { logProgress } from "../ci/progress.js";
import type { Link } from "../daemon-link.js";
import { ProgressView } from "../live/progress-view.js";
import { FRAME_MS, spinner } from "../live/screen.js";
import { stderr } from "../output.js";
import { isOfRedBranch, mergeLines } from "../view/merges.js";

interface Watching {
  /** The last event before the command began. */
  after: number;
  watched: boolean;
  resolve?: boolean;
}

/** The requests of children that mend their work. A person also sees each verdict, above the state of the queue. */
export class MergeProgress extends ProgressView {
  readonly #shown = new Set<string>();
  #lines: LineProgress[] = [];

  constructor(
    link: Link,
    private readonly ids: ReadonlySet<string>,
    { after, watched, resolve }: Watching,
  ) {
    super(link);
    const stopLogging = logProgress(async () => this.#activity(await this.#queues()));
    this.closing.signal.addEventListener("abort", stopLogging);
    if (resolve) this.follow(this.putRequests({ roots: ids }));
    if (!watched) return;
    this.drawEvery(FRAME_MS);
    this.follow(this.#followQueue());
    if (resolve || ids.size > 1) this.follow(this.#followVerdicts(after));
  }

  hasShown(merge: Merge): boolean {
    return this.#shown.has(mergeLines(merge, stderr).join("\n"));
  }

  protected footer(): string[] {
    const facts = stderr.colors.dim(`· ${this.elapsed} · Ctrl-C stop waiting`);
    return [`${spinner()} ${this.#activity(this.#lines)} ${facts}`];
  }

  async #followQueue(): Promise<void> {
    for (;;) {
      this.#lines = await this.#queues();
      await sleep(2 * FRAME_MS, undefined, { signal: this.closing.signal });
    }
  }

  async #queues(): Promise<LineProgress[]> {
    const { lines } = await this.link.ask("mergeProgress", {}, this.closing.signal);
    return lines.filter(({ children }) => children.some((id) => this.ids.has(id)));
  }

  /** Of work that is kept out, only the first line: the summary has the rest, and speaks of a red branch once. */
  async #followVerdicts(after: number): Promise<void> {
    for await (const merge of verdicts(this.link, { after, wait: true }, this.closing.signal)) {
      if (!this.ids.has(merge.child) || isOfRedBranch(merge)) continue;
      const lines = mergeLines(merge, stderr);
      const text = isLeft(merge) ? (lines[0] ?? "").replace(/, in$/, "") : lines.join("\n");
      if (!this.#shown.has(text)) this.screen.printLines(text);
      this.#shown.add(text);
    }
  }

  #activity(lines: LineProgress[]): string {
    const mending = this.children.filter(({ id, waiting }) => this.ids.has(id) && waiting?.on !== "merge").length;
    return [...lines.map(activityOf), ...(mending > 0 ? [`${mending} mending`] : [])].join(" · ") || "merging";
  }
}

/** The merges in the log of events. */
export async function* verdicts(link: Link, request: Requests["events"], signal?: AbortSignal): AsyncGenerator<Merge> {
  for await (const { events } of eventPages((page) => link.ask("events", page, signal), request)) {
    for (const event of events) if (event.type === "merge") yield event.merge;
  }
}

function activityOf({ branch, children, checking }: LineProgress): string {
  const queued = `${children.length} in the queue for ${oneLine(branch)}`;
  if (checking === undefined) return queued;
  return `${queued}, checking ${checking === 0 ? "the branch alone" : checking}`;
}
