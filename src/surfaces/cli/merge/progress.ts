import { setTimeout as sleep } from "node:timers/promises";
import type { LineProgress } from "../../../landing/index.js";
import type { Child, Merge } from "../../../records.js";
import { isLeft } from "../../../records.js";
import type { Api } from "../../../supervisor/api.js";
import { formatDuration } from "../../format.js";
import { pendingOf } from "../../pending.js";
import { logProgress } from "../ci/progress.js";
import type { Link } from "../daemon-link.js";
import { listings } from "../follow.js";
import { RequestKeys } from "../live/request-keys.js";
import { Screen } from "../live/screen.js";
import { FRAME_MS, spinner } from "../live/spinner.js";
import { stderr } from "../output.js";
import { isOfRedBranch, mergeLines } from "../view/merges.js";
import { oneLine } from "../view/text.js";

interface Watching {
  /** The last event before the command began. */
  after: number;
  watched: boolean;
  resolve?: boolean;
}

/** The requests of children that mend their work. A person also sees each verdict, above the state of the queue. */
export class MergeProgress {
  readonly #screen = new Screen();
  readonly #closing = new AbortController();
  readonly #began = performance.now();
  readonly #shown = new Set<string>();
  readonly #watching: Promise<unknown>;
  readonly #ticker: NodeJS.Timeout | undefined;
  readonly #stopLogging = logProgress(async () => this.#activity(await this.#queues()));
  #lines: LineProgress[] = [];
  #mending = 0;

  constructor(
    private readonly link: Link,
    private readonly children: ReadonlySet<string>,
    { after, watched, resolve = false }: Watching,
  ) {
    if (watched) this.#ticker = setInterval(() => this.#draw(), FRAME_MS);
    // Whatever breaks these breaks the command's wait too, which reports it.
    this.#watching = Promise.allSettled([
      watched && this.#followQueue(),
      watched && (resolve || children.size > 1) && this.#followVerdicts(after),
      resolve && this.#followMending(),
    ]);
  }

  hasShown(merge: Merge): boolean {
    return this.#shown.has(mergeLines(merge, stderr).join("\n"));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    clearInterval(this.#ticker);
    this.#stopLogging();
    await this.#watching;
    this.#screen.setFooter([]);
  }

  async #followQueue(): Promise<void> {
    const { signal } = this.#closing;
    for (;;) {
      this.#lines = await this.#queues();
      await sleep(2 * FRAME_MS, undefined, { signal });
    }
  }

  async #queues(): Promise<LineProgress[]> {
    const { lines } = await this.link.ask("mergeProgress", {}, this.#closing.signal);
    return lines.filter(({ children }: LineProgress) => children.some((id: string) => this.children.has(id)));
  }

  /** Of work that is kept out, only the first line: the summary has the rest, and speaks of a red branch once. */
  async #followVerdicts(start: number): Promise<void> {
    for (let after = start; ; ) {
      const page = await this.link.ask("events", { after, wait: true }, this.#closing.signal);
      after = page.after;
      for (const event of page.events) {
        if (event.type !== "merge" || !this.children.has(event.merge.child) || isOfRedBranch(event.merge)) continue;
        const lines = mergeLines(event.merge, stderr);
        const text = isLeft(event.merge) ? (lines[0] ?? "").replace(/, in$/, "") : lines.join("\n");
        if (!this.#shown.has(text)) this.#screen.printLines(text);
        this.#shown.add(text);
      }
    }
  }

  async #followMending(): Promise<void> {
    const { signal } = this.#closing;
    const requests = new RequestKeys(this.link, this.#screen, () => this.#draw());
    const family = new Set(this.children);
    for await (const { children } of listings(this.link, {}, signal)) {
      for (const { id, parent } of children) if (parent && family.has(parent)) family.add(id);
      const live = children.filter(({ id }: Child) => family.has(id));
      this.#mending = live.filter(({ id, waiting }: Child) => this.children.has(id) && waiting?.on !== "merge").length;
      requests.update(await this.link.persist((api: Api) => pendingOf(api, live, signal)), false);
    }
  }

  #draw(): void {
    if (!this.#ticker || this.#closing.signal.aborted) return;
    const facts = `· ${formatDuration(performance.now() - this.#began)} · Ctrl-C stop waiting`;
    this.#screen.setFooter([`${spinner()} ${this.#activity(this.#lines)} ${stderr.colors.dim(facts)}`]);
  }

  #activity(lines: LineProgress[]): string {
    const doing = [...lines.map(activityOf), ...(this.#mending > 0 ? [`${this.#mending} mending`] : [])];
    return doing.join(" · ") || "merging";
  }
}

function activityOf({ branch, children, checking }: LineProgress): string {
  const queued = `${children.length} in the queue for ${oneLine(branch)}`;
  if (checking === undefined) return queued;
  return `${queued}, checking ${checking === 0 ? "the branch alone" : checking}`;
}
