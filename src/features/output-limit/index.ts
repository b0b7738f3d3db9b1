import { type Entry, fail, type Run } from "../../lifecycle/index.js";
import { defineFeature } from "../feature.js";

const MIB = 2 ** 20;
const LONGEST_MESSAGE = 32 * MIB;
const LONGEST_OUTPUT = 128 * MIB;
const MOST_ENTRIES = 100_000;
const HINT = "Have it write long results to a file, or give it a smaller task.";

const tallies = new WeakMap<Run, Tally>();

/** What one run's agent may put into its transcript, so that a flood fills neither the disk nor a reader's memory. */
export const outputLimit = defineFeature({
  hooks: () => ({
    beforeEntry(run, entry, opens) {
      if (!tallies.has(run)) tallies.set(run, new Tally());
      const excess = tallies.get(run)?.add(entry, opens);
      return excess === undefined ? undefined : fail("protocol", excess, HINT);
    },
  }),
});

class Tally {
  #message = 0;
  #output = 0;
  #entries = 0;
  #lastKind: Entry["kind"] | undefined;

  /** Counts an entry, and says what is wrong if it is too much. */
  add({ kind, text = "", data }: Entry, opens: boolean): string | undefined {
    const streamed = (kind === "text" || kind === "thought") && data === undefined;
    if (opens || !streamed || kind !== this.#lastKind) this.#entries++;
    this.#lastKind = kind;
    if (opens) this.#message = 0;
    if (kind === "text") this.#message += text.length;
    this.#output += text.length + (data === undefined ? 0 : JSON.stringify(data).length);

    if (this.#message > LONGEST_MESSAGE) return `The agent wrote a message of more than ${LONGEST_MESSAGE / MIB} MiB.`;
    if (this.#output > LONGEST_OUTPUT) return `The agent wrote more than ${LONGEST_OUTPUT / MIB} MiB in one run.`;
    if (this.#entries > MOST_ENTRIES) return `The agent wrote more than ${MOST_ENTRIES} entries in one run.`;
    return undefined;
  }
}
