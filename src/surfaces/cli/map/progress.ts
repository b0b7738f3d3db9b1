import type { Child, Outcome } from "../../../records.js";
import { formatDuration, waitingPhrase } from "../../format.js";
import { pendingOf } from "../../pending.js";
import type { Link } from "../daemon-link.js";
import { listings } from "../follow.js";
import { Keyboard } from "../live/keyboard.js";
import { RequestKeys } from "../live/request-keys.js";
import { Screen } from "../live/screen.js";
import { stderr } from "../output.js";
import { tally } from "../view/jobs.js";
import { alwaysLine } from "../view/requests.js";
import { oneLine, wrap } from "../view/text.js";

const BAR_WIDTH = 20;
const FRAME_MS = 250;

/** The requests of a map's rows and their descendants, above a progress bar if a person is watching. */
export class MapProgress {
  cancelling = false;
  readonly #screen = new Screen();
  readonly #requests: RequestKeys;
  readonly #closing = new AbortController();
  readonly #began = performance.now();
  readonly #watching: Promise<unknown>;
  readonly #keyboard: Keyboard | undefined;
  readonly #ticker: NodeJS.Timeout | undefined;
  #live: Child[] = [];

  /** `counts` grows as the rows end. */
  constructor(
    private readonly link: Link,
    private readonly rows: ReadonlySet<string>,
    private readonly counts: Record<Outcome["state"], number>,
    watched: boolean,
  ) {
    this.#requests = new RequestKeys(link, this.#screen, () => this.#draw());
    if (watched) {
      this.#keyboard = new Keyboard(this.#screen, (key: string) => this.#requests.press(key));
      this.#ticker = setInterval(() => this.#draw(), FRAME_MS);
    }
    // Whatever breaks this breaks the command's waits too, which report it.
    this.#watching = Promise.allSettled([this.#follow()]);
  }

  /** Takes the bar away while something is written to stdout, which may be the same terminal. */
  aside(write: () => Promise<void>): Promise<void> {
    this.#screen.setFooter([]);
    const written = write();
    this.#draw();
    return written;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    clearInterval(this.#ticker);
    this.#keyboard?.close();
    await this.#watching;
    this.#screen.setFooter([]);
  }

  async #follow(): Promise<void> {
    const family = new Set(this.rows);
    for await (const { children } of listings(this.link, { active: true }, this.#closing.signal)) {
      for (const { id, parent } of children) if (parent && family.has(parent)) family.add(id);
      this.#live = children.filter(({ id }: Child) => family.has(id));
      const open = await this.link.persist((api) => pendingOf(api, this.#live, this.#closing.signal));
      this.#requests.update(open, this.#keyboard?.listening ?? false);
    }
  }

  #draw(): void {
    if (!this.#ticker || this.#closing.signal.aborted) return;
    const { cyan, dim } = stderr.colors;
    const ended = this.counts.completed + this.counts.failed + this.counts.cancelled;
    const filled = Math.floor((BAR_WIDTH * ended) / this.rows.size);
    const bar = `${cyan("█".repeat(filled))}${dim("░".repeat(BAR_WIDTH - filled))} ${ended}/${this.rows.size}`;
    const setbacks = tally({ ...this.counts, completed: 0 }, stderr);
    const facts = [bar, setbacks, this.#activity(), dim(formatDuration(performance.now() - this.#began))];
    this.#requests.setFooter(["", facts.filter(Boolean).join(" · "), ...this.#reminder()]);
  }

  /** Other rows' reports scroll the request away, so what it is about stays above its prompt. */
  #reminder(): string[] {
    const request = this.#requests.prompts.current?.request;
    if (!request) return [];
    const lines = [oneLine(request.asks), ...(request.always ? [alwaysLine(request, stderr)] : [])];
    return wrap(lines.join("\n"), stderr.columns);
  }

  #activity(): string {
    if (this.cancelling) return "cancelling";
    const rows = this.#live.filter(({ id }: Child) => this.rows.has(id));
    const working = rows.filter(({ waiting }: Child) => !waiting || waiting.on === "children").length;
    const asking = rows.filter(({ waiting }: Child) => waiting?.request).length;
    const parked = rows.flatMap(({ waiting }: Child) => (waiting?.on === "provider" ? [waiting] : []));
    const landing = rows.filter(({ waiting }: Child) => waiting?.on === "merge").length;
    const held = [
      landing > 0 && `${landing} in the merge queue`,
      asking > 0 && `${asking} asking`,
      parked[0] && `${parked.length} ${waitingPhrase(parked[0])}`,
    ];
    return [`${working} working`, ...held].filter(Boolean).join(" · ");
  }
}
