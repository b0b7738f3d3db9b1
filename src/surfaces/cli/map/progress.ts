import { oneLine } from "../../../failures/printable.js";
import { waitingPhrase } from "../../../format.js";
import type { Report } from "../../../records.js";
import type { Link } from "../daemon-link.js";
import { Keyboard } from "../live/keyboard.js";
import { ProgressView } from "../live/progress-view.js";
import { stderr } from "../output.js";
import { tally } from "../view/jobs.js";
import { alwaysLine } from "../view/requests.js";
import { wrap } from "../view/text.js";

const BAR_WIDTH = 20;
const FRAME_MS = 250;

/** The requests of a map's rows and their descendants, above a progress bar if a person is watching. */
export class MapProgress extends ProgressView {
  readonly #counts = { completed: 0, failed: 0, cancelled: 0 };

  constructor(
    link: Link,
    private readonly rows: ReadonlySet<string>,
    watched: boolean,
  ) {
    super(link);
    if (watched) {
      this.keyboard = new Keyboard(this.screen, (key) => this.press(key));
      this.drawEvery(FRAME_MS);
    }
    this.follow(this.putRequests({ active: true, roots: rows }));
  }

  /** Counts a row that has ended. The bar is away while `write` writes to stdout, which may be the same terminal. */
  rowEnded({ state }: Report, write: () => Promise<void>): Promise<void> {
    this.#counts[state]++;
    this.screen.setFooter([]);
    const written = write();
    this.draw();
    return written;
  }

  protected footer(): string[] {
    const { cyan, dim } = stderr.colors;
    const { completed, failed, cancelled } = this.#counts;
    const ended = completed + failed + cancelled;
    const filled = Math.floor((BAR_WIDTH * ended) / this.rows.size);
    const bar = `${cyan("█".repeat(filled))}${dim("░".repeat(BAR_WIDTH - filled))} ${ended}/${this.rows.size}`;
    const facts = [bar, tally({ failed, cancelled }, stderr), this.#activity(), dim(this.elapsed)];
    return ["", facts.filter(Boolean).join(" · "), ...this.#reminder()];
  }

  /** Other rows' reports scroll the request away, so what it is about stays above its prompt. */
  #reminder(): string[] {
    const request = this.prompts.current?.request;
    if (!request) return [];
    const lines = [oneLine(request.asks), ...(request.always ? [alwaysLine(request, stderr)] : [])];
    return wrap(lines.join("\n"), stderr.columns);
  }

  #activity(): string {
    if (this.cancelling) return "cancelling";
    const rows = this.children.filter(({ id }) => this.rows.has(id));
    const working = rows.filter(({ waiting }) => !waiting || ["children", "setup", "gate"].includes(waiting.on)).length;
    const asking = rows.filter(({ waiting }) => waiting?.request).length;
    const parked = rows.flatMap(({ waiting }) => (waiting?.on === "provider" ? [waiting] : []));
    const landing = rows.filter(({ waiting }) => waiting?.on === "merge").length;
    const queued = landing > 0 && `${landing} in the merge queue`;
    const onProvider = parked[0] && `${parked.length} ${waitingPhrase(parked[0])}`;
    return [`${working} working`, queued, asking > 0 && `${asking} asking`, onProvider].filter(Boolean).join(" · ");
  }
}
