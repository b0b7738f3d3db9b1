import { type Entry, type Failure, fail, type Run } from "../../lifecycle/index.js";
import { defineFeature } from "../feature.js";

const MIB = 2 ** 20;
const LONGEST_MESSAGE = 32 * MIB;
const LONGEST_OUTPUT = 128 * MIB;
const MOST_ENTRIES = 100_000;
const HINT = "Have it write long results to a file, or give it a smaller task.";

/** By run: the length of its latest message and of all its output, and how many entries that is. */
const tallies = new WeakMap<Run, { message: number; output: number; entries: number; lastKind?: Entry["kind"] }>();

/** What one run's agent may put into its transcript, so that a flood fills neither the disk nor a reader's memory. */
export const outputLimit = defineFeature({ hooks: () => ({ beforeEntry: countEntry }) });

function countEntry(run: Run, { kind, text = "", data }: Entry, opens: boolean): Failure | undefined {
  const tally = tallies.get(run) ?? { message: 0, output: 0, entries: 0 };
  tallies.set(run, tally);
  const streamed = (kind === "text" || kind === "thought") && data === undefined;
  if (opens || !streamed || kind !== tally.lastKind) tally.entries++;
  tally.lastKind = kind;
  if (opens) tally.message = 0;
  if (kind === "text") tally.message += text.length;
  tally.output += text.length + (data === undefined ? 0 : JSON.stringify(data).length);

  if (tally.message > LONGEST_MESSAGE) return excess(`a message of more than ${LONGEST_MESSAGE / MIB} MiB`);
  if (tally.output > LONGEST_OUTPUT) return excess(`more than ${LONGEST_OUTPUT / MIB} MiB in one run`);
  return tally.entries > MOST_ENTRIES ? excess(`more than ${MOST_ENTRIES} entries in one run`) : undefined;
}

function excess(what: string): Failure {
  return fail("protocol", `The agent wrote ${what}.`, HINT);
}
