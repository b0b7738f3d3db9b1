// Law 4. Delivered one way.
import { randomUUID } from "node:crypto";
import type { Input } from "./driver.js";
import { type Actor, addressOf, type Lifecycle } from "./lifecycle.js";
import type { Delivery } from "./records.js";
import type { Run } from "./run.js";
import type { Turn } from "./settlement.js";
import type { Address, Content, Item, Link, Store } from "./store.js";
import { record, reportId, reportOf } from "./transcript.js";

const REPLACES =
  "Your next last message replaces your earlier one, and is all that your parent gets: give the whole result again.";

/** The one way into an inbox. */
export function post(life: Lifecycle, { content, ...rest }: Pick<Item, "to" | "content" | "wakes" | "quiet">): Item {
  const id = content.type === "report" ? reportId(content.of) : randomUUID();
  const item: Item = { id, content, ...rest, state: "unread" };
  life.store.saveItem(item);
  return item;
}

/** A prompt from the supervisor itself, for a live run's next turn. */
export function promptAgain(life: Lifecycle, run: Run, text: string): Item {
  const content: Content = { type: "prompt", text, automatic: true };
  const item = post(life, { to: addressOf(run.child.id), content, wakes: [] });
  enter(life, run, [item]);
  return item;
}

export function unread(store: Store, address: Address): Item[] {
  return store.inbox(address).filter((item) => item.state === "unread");
}

/** The unread items that are reason enough for a turn. */
export function pressing(life: Lifecycle, address: Address): Item[] {
  const othersWork = life.liveChildren(address).size > 0;
  return unread(life.store, address).filter((item) => !(item.quiet && othersWork));
}

/** Puts items into their reader's transcript, each once however often it is carried. */
export function enter(life: Lifecycle, run: Run, items: Item[]): void {
  for (const item of items) {
    if (item.enteredRun !== undefined) continue;
    record(life, run, entryOf(item.content));
    item.enteredRun = run.row.number;
    life.store.saveItem(item);
  }
}

/**
 * Everything that has arrived goes into the turn. Reports and messages are leased to it. Prompts are spent at once,
 * so that no crash repeats one; `unsent` puts them back if the agent turns out never to have been prompted.
 */
export function carry(life: Lifecycle, run: Run, turn: Turn): Input & { unsent(): void } {
  const { store } = life;
  const items = unread(store, addressOf(run.child.id));
  const [prompts, mail] = [items.filter(isPrompt), items.filter((item) => !isPrompt(item))];
  enter(life, run, items);
  const parts = items.map((each) => (each.content.type === "prompt" ? each.content.text : deliveryOf(store, each)));
  const deliveries = parts.filter((part) => typeof part !== "string");
  const texts = parts.map((part) => (typeof part === "string" ? part : life.frame(part)));
  const hasAnswered = turn.generation > 1 || (run.row.number > 1 && deliveries.length > 0);
  if (hasAnswered && !run.row.preface && !life.child(run.child.id).spec.inPerson) texts.push(REPLACES);

  for (const item of prompts) spend(store, item);
  new Lease(life, mail, turn).acknowledge();
  const unsent = (): void => {
    for (const item of prompts) store.saveItem(item);
  };
  const attachments = items.flatMap(({ content }) => (content.type === "prompt" && content.attachments) || []);
  return { text: texts.join("\n\n"), deliveries, attachments, unsent };
}

/**
 * Takes unread items as the result of a call. A child can take only while the turn that made the call is in flight,
 * since nothing else reaches its model; otherwise they stay where they are.
 */
export function take(life: Lifecycle, by: Actor, items: Item[]): Lease | undefined {
  if (items.length === 0) return undefined;
  if (by.child === undefined) return new Lease(life, items);
  const run = life.live.get(by.child);
  if (!run?.turn || run.turn !== by.turn) return undefined;
  enter(life, run, items);
  return new Lease(life, items, run.turn);
}

/** Items on their way to a reader. They are gone for good once acknowledged and, in a turn, once that succeeds. */
export class Lease {
  #acknowledged = false;
  #open = true;

  constructor(
    private readonly life: Lifecycle,
    private readonly items: Item[],
    private readonly turn?: Turn,
  ) {
    for (const item of items) life.store.saveItem({ ...item, state: "leased" });
    turn?.onSettled((result) => this.#close(this.#acknowledged && result.state === "completed"));
  }

  acknowledge(): void {
    this.#acknowledged = true;
    if (!this.turn) this.#close(true);
  }

  /** The reader went away. */
  abandon(): void {
    if (!this.#acknowledged) this.#close(false);
  }

  #close(arrived: boolean): void {
    if (!this.#open) return;
    this.#open = false;
    for (const item of this.items) (arrived ? spend : giveBack)(this.life.store, item);
    if (!arrived && this.items[0]) this.life.changes.announce(this.items[0].to, "tree");
  }
}

export function giveBack(store: Store, item: Item): void {
  store.saveItem({ ...item, state: "unread", repeated: true });
}

export function isPrompt(item: Item): boolean {
  return item.content.type === "prompt";
}

/** A prompt that belongs to one run: it began that run, or is the supervisor's own. A follow-up can outlast a run. */
export function isTask(item: Item): boolean {
  return isPrompt(item) && item.wakes.length === 0;
}

/** Takes back the prompts of a run that is not to go on with them. */
export function retractTasks(store: Store, child: string): void {
  for (const item of unread(store, addressOf(child))) if (isTask(item)) spend(store, item);
}

export function deliveryOf(store: Store, { id, content, repeated }: Item): Delivery {
  if (content.type === "prompt") throw new Error("A prompt is carried only by a turn.");
  const delivery: Delivery = content.type === "report" ? reportOf(store, content.of) : { id, ...content };
  return repeated ? { ...delivery, repeated } : delivery;
}

/** A spent item stays as a record of its delivery. Its text now stands in the transcript, or has been read. */
export function spend(store: Store, item: Item): void {
  const { content } = item;
  const emptied = content.type === "report" ? content : { ...content, text: "", attachments: undefined };
  store.saveItem({ ...item, state: "taken", content: emptied });
}

function entryOf(content: Content): Pick<Link, "kind" | "text" | "data"> {
  if (content.type === "report") return { kind: "report", data: content.of };
  if (content.type === "message") return { kind: "prompt", text: content.text, data: { from: content.from } };
  if (content.automatic) return { kind: "prompt", text: content.text, data: { automatic: true } };
  const attachments = content.attachments?.map(({ path, mimeType }) => ({ path, mimeType }));
  return { kind: "prompt", text: content.text, data: attachments && { attachments } };
}
