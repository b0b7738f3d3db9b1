import { BroodError } from "../failures/errors.js";
import { post } from "./delivery.js";
import { type Actor, addressOf, type Lifecycle } from "./lifecycle.js";
import { type Mode, type NewChild, registerChild, registerRun } from "./registration.js";
import type { Run } from "./run.js";
import { start, wake } from "./run-loop.js";
import type { Address, Content, Item } from "./store.js";
import { bringEnvironment } from "./waiting.js";

const MOST_QUEUED = 1000;
const MOST_QUEUED_CHARACTERS = 64 * 2 ** 20;

export interface Prompted {
  run: Run;
  item: Item;
  /** Where the transcript stood before. */
  position: number;
  /** Whether this call began the run in the foreground. */
  foreground: boolean;
}

export function spawn(life: Lifecycle, child: NewChild, prompt: Content, by: Actor): Prompted {
  return begin(life, registerChild(life, child, by), prompt, child.mode, by);
}

/** A follow-up: for the next turn of a live child, or a new run of one that has ended or is ending. */
export async function send(life: Lifecycle, id: string, content: Content, mode: Mode, by: Actor): Promise<Prompted> {
  for (let run = life.live.get(id); run?.row.outcome; run = life.live.get(id)) await run.ended;
  const child = life.child(id);
  if (life.isClosing(child)) throw new BroodError("refused", `${id} is being cancelled. Send again once it has ended.`);
  if (life.live.has(id)) requireCapacity(life, addressOf(id));
  if (by.child === undefined) life.store.updateChild(id, { turns: 0 });
  bringEnvironment(life, child.root, by);

  const run = life.live.get(id);
  if (!run) return begin(life, registerRun(life, child, mode), content, mode, by);
  const position = life.store.lastPosition(id);
  if (content.type === "prompt" && run.row.amongPeers) run.save({ amongPeers: false });
  // Should this run fail before its next turn, the follow-up gets a run of its own.
  const item = post(life, { to: addressOf(id), content, wakes: ["completed", "failed"] });
  life.changes.announce(item.to, "tree");
  return { run, item, position, foreground: false };
}

/** A message upwards. Like a report, it wakes an ancestor that completed, and no other. */
export function tell(life: Lifecycle, to: Address, content: Content, by: Actor): Item {
  requireCapacity(life, to);
  const item = post(life, { to, content, wakes: ["completed"] });
  wake(life, to, by.env);
  life.changes.announce(to, "tree");
  return item;
}

/** An inbox is read whole, so nobody may fill it without end. A report always has room: it only points at its text. */
function requireCapacity(life: Lifecycle, inbox: Address): void {
  const texts = life.store.inbox(inbox).flatMap(({ content }) => (content.type === "report" ? [] : content.text));
  const characters = texts.reduce((sum, text) => sum + text.length, 0);
  if (texts.length < MOST_QUEUED && characters < MOST_QUEUED_CHARACTERS) return;
  const full = `That inbox is full: it holds ${MOST_QUEUED} messages, or 64 MiB of them.`;
  throw new BroodError("refused", `${full} Send again once they have been read.`);
}

function begin(life: Lifecycle, run: Run, content: Content, mode: Mode, by: Actor): Prompted {
  const position = life.store.lastPosition(run.child.id);
  const item = post(life, { to: addressOf(run.child.id), content, wakes: [] });
  if (content.type === "message") run.save({ amongPeers: true });
  if (mode === "foreground") run.call = { address: by.address };
  start(life, run, by.env);
  return { run, item, position, foreground: mode === "foreground" };
}
