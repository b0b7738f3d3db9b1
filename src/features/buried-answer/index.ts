import type { ToolCall } from "../../agents/tool-call.js";
import type { Entry, Run } from "../../lifecycle/index.js";
import { type Span, unlessHalted } from "../../lifecycle/index.js";
import { defineFeature, optionsOf } from "../feature.js";

/** In characters: a sign-off is a sentence or two, and findings are several times that. */
const LONGEST_SIGN_OFF = 200;
const SHORTEST_FINDINGS = 300;
const LEAST_RATIO = 5;
/** A message that more work than this follows was a plan. Ticking off a to-do is not work. */
const MOST_WORK_AFTER = 3;
const WORK: unknown[] = ["read", "edit", "delete", "move", "search", "execute", "fetch"];

const turns = new WeakMap<Run, Messages>();

/** A report is the last message. When that only signs off after a much longer one, the report has both. */
export const buriedAnswer = defineFeature({
  hooks: ({ life }) => ({
    turnStarted(run, turn) {
      const messages = new Messages(() => life.store.lastSaid(run.child.id, run.row.number));
      turns.set(run, messages);
      if (run.row.findings) run.save({ findings: undefined });
      // With a schema, the last message is the result, however short.
      if (optionsOf<{ schema?: unknown }>(life.child(run.child.id)).schema !== undefined) return;
      turn.onSettled(() => messages.buried && unlessHalted(life, () => run.save({ findings: messages.buried })));
    },
    beforeEntry: (run, entry, opens) => void turns.get(run)?.add(entry, opens),
  }),
});

/** The lengths of one turn's messages. A blank one is no message, here as in a report. */
class Messages {
  #last = 0;
  #opening = false;
  /** The longest before the last, and the work that was done since each of the two. */
  #longest = 0;
  #workSinceLongest = 0;
  #workSinceLast = 0;

  #longestSpan: Span | undefined;

  /** `lastSaid` gives where the last message stands in the transcript. */
  constructor(private readonly lastSaid: () => Span | undefined) {}

  /** The message that the last one hides, if it hides one. */
  get buried(): Span | undefined {
    const isMuchLonger = this.#longest >= Math.max(SHORTEST_FINDINGS, LEAST_RATIO * this.#last);
    return isMuchLonger && this.#last <= LONGEST_SIGN_OFF ? this.#longestSpan : undefined;
  }

  add({ kind, text = "", data }: Entry, opens: boolean): void {
    if (kind === "tool" && WORK.includes((data as Partial<ToolCall> | undefined)?.kind)) {
      this.#workSinceLast++;
      if (++this.#workSinceLongest > MOST_WORK_AFTER) this.#longest = 0;
    }
    if (kind !== "text") return;
    this.#opening ||= opens;
    if (this.#opening && /\S/.test(text)) this.#open();
    if (!this.#opening) this.#last += text.length;
  }

  #open(): void {
    if (this.#last > this.#longest && this.#workSinceLast <= MOST_WORK_AFTER) {
      this.#longest = this.#last;
      this.#longestSpan = this.lastSaid();
      this.#workSinceLongest = this.#workSinceLast;
    }
    this.#last = 0;
    this.#workSinceLast = 0;
    this.#opening = false;
  }
}
