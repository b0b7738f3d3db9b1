import { inspect } from "node:util";
import { BroodError, type Report } from "../../lifecycle/index.js";
import type { Api, Requests } from "../../supervisor/api.js";
import { type SpawnOptions, warnOf } from "./handle.js";
import { reportOf } from "./run.js";
import { splitSchema, validated } from "./schema.js";
import { cancelOnAbort, checkSignal } from "./signal.js";

export type Items<Item> = Iterable<Item> | AsyncIterable<Item>;
type Rows = Requests["map"]["rows"];

const WHOLE = { depth: null, maxArrayLength: null, maxStringLength: null, sorted: true };

/** The options of a spawn hold for each item, but `maxCost` and `maxTokens` are for all of them together. */
export interface MapOptions<Item>
  extends Omit<SpawnOptions, "prompt" | "key" | "after" | "job" | "name" | "background"> {
  prompt: (item: Item, index: number) => string;
  /** What an item is known again by. By default, its prompt. */
  key?: (item: Item, index: number) => string;
  /** How many work at once. By default, `limits.concurrency`. */
  concurrency?: number;
  /** Cancels what is left of the job's map, and does every item anew. */
  fresh?: boolean;
}

/** Reads all the items first, so that a fault in any of them starts nothing. */
export async function map<Item>(api: Api, job: string, items: Items<Item>, given: MapOptions<Item>): Promise<Report[]> {
  const { prompt: _, key: __, concurrency, fresh, signal, schema: wanted, ...common } = given;
  checkSignal(signal);
  const { schema, validator } = splitSchema(wanted);
  const rows = await rowsOf(items, given);
  checkSignal(signal);
  if (!rows[0]) return [];

  const each = { ...common, schema, job };
  const request = { each, rows, concurrency, fresh, source: job, template: rows[0].prompt, recap: false };
  const { children, notes } = await api.map(request);
  warnOf(notes);
  // From the end of the queue, so that no row is given the slot of another that was just cancelled.
  const cancelAll = () => Promise.all(children.toReversed().map(({ id }) => api.cancel({ id, tree: true })));
  const stopListening = cancelOnAbort(signal, cancelAll);
  const reports = children.map(async ({ id, run }, at) => {
    const report = await reportOf(api, { id, run, settled: true, inbox: common.inbox, env: common.env });
    // An item that completed earlier may have moved since.
    return validated({ ...report, row: at + 1 }, validator);
  });
  return Promise.all(reports).finally(stopListening);
}

async function rowsOf<Item>(items: Items<Item>, { prompt, key, signal }: MapOptions<Item>): Promise<Rows> {
  if (typeof items === "string" || !(Symbol.iterator in Object(items) || Symbol.asyncIterator in Object(items)))
    throw new BroodError("usage", "map: expected the items first, as a list or another iterable or async iterable.");
  const rows: Rows = [];
  for await (const item of items) {
    signal?.throwIfAborted();
    const text = textFrom("prompt", prompt, item, rows.length);
    const known = key === undefined ? undefined : textFrom("key", key, item, rows.length);
    rows.push({ prompt: text, key: known, label: known ?? text, values: known ?? `item ${inspect(item, WHOLE)}` });
  }
  return rows;
}

function textFrom<Item>(option: string, make: MapOptions<Item>["prompt"], item: Item, index: number): string {
  if (typeof make !== "function") throw new BroodError("usage", `${option}: expected a function of an item.`);
  const text: unknown = make(item, index);
  if (typeof text === "string" && text !== "") return text;
  const cause = `${option}: expected some text for the item at index ${index}; got ${text === "" ? "none" : typeof text}.`;
  throw new BroodError("usage", `${cause} Nothing was started.`);
}
