import { z } from "zod";
import { variables } from "../../config/values.js";
import { id, key, type Placed, text } from "../../features/feature.js";
import { unpark } from "../../features/limits/index.js";
import { placeFollowUp } from "../../jobs/index.js";
import type { Child, Content, Prompted } from "../../lifecycle/index.js";
import {
  addressOf,
  BroodError,
  checkWait,
  deliveryOf,
  enter,
  isTask,
  isWithin,
  type Run,
  send as sendItem,
  spend,
  tell,
  unread,
  within,
} from "../../lifecycle/index.js";
import type { Item } from "../../lifecycle/store.js";
import { requireOwn } from "../access.js";
import { inbox, method, type OwnCall, type Supervisor } from "../call.js";
import { unreadMail } from "../child-record.js";
import { ofAllFeatures } from "../features.js";
import { journalOf } from "../overview/journal.js";
import { type Started, started } from "./spawn.js";

const NO_INTERRUPTING = "You cannot interrupt an agent above you.";

const attachment = z.strictObject({
  path: z.string(),
  uri: z.string().optional(),
  mimeType: z.string(),
  text: z.string().optional(),
  base64: z.string().optional(),
});

const sendInput = z.strictObject({
  id,
  prompt: text,
  attachments: z.array(attachment).optional(),
  background: z.boolean().optional(),
  now: z.boolean().optional(),
  inbox,
  env: variables.optional(),
  /** With a key, it is given only once. */
  key: key.optional(),
  ...ofAllFeatures("followUpOptions"),
});
/** `to` may also be "parent". */
const messageInput = z.strictObject({ to: id, text, now: z.boolean().optional(), inbox });

/** A follow-up, or from a child to anyone but its descendant a message. */
export const send = method({ input: sendInput, access: "tree", route: "start", handle: sendPrompt });
/** From one agent to another, without waiting. Resolves with the child that it is for, unless that is a caller. */
export const message = method({ input: messageInput, access: "tree", handle: sendMessage });

/** The one rule: what comes from above is a follow-up. From anyone else it is a message, framed with its sender. */
async function sendPrompt(call: OwnCall, request: z.output<typeof sendInput>): Promise<Started> {
  const { life } = call;
  const { prompt: text, attachments, background, now } = request;
  const by = call.actor();
  const child = call.find(request.id);
  if (!background) checkWait(life, child.id, by);
  const effects = call.hooks.map((hook) => hook.followUp?.(call, child, request));
  const from = by.child === undefined || child.ancestors.includes(by.child) ? undefined : by.child;
  const content: Content = from ? { type: "message", from, text } : { type: "prompt", text, attachments };
  if (from && isWithin(life.child(from), child.id)) {
    const position = life.store.lastPosition(child.id);
    const { id: prompt } = tell(life, addressOf(child.id), content, by);
    const notes = now ? [`${NO_INTERRUPTING} It gets your message in its next turn.`] : [];
    return { child: call.view(child.id), prompt, position, foreground: false, notes };
  }
  const mode = background ? "background" : "foreground";
  const give = async (): Promise<Prompted> => {
    const prompted = await sendItem(life, child.id, content, mode, by);
    for (const effect of effects) effect?.(prompted.run);
    return prompted;
  };
  const placed: Placed =
    content.type === "prompt" && request.key !== undefined
      ? await placeFollowUp(call, { child: child.id, prompt: content, mode, give }, request.key)
      : { prompted: await give(), notes: [] };
  if (now && "prompted" in placed) await steer(call, placed.prompted.run, placed.prompted.item.id);
  return started(call, placed);
}

async function sendMessage(call: OwnCall, request: z.output<typeof messageInput>): Promise<Child | undefined> {
  const { to, text, now } = request;
  const { life } = call;
  const by = call.actor();
  const sender = by.child === undefined ? undefined : life.child(by.child);
  if (to === "parent" && !sender) throw new BroodError("usage", "You have no parent. Give a child's id or name.");
  const reference = to === "parent" ? sender?.ancestors[0] : to;
  const target = reference === undefined ? undefined : call.find(reference);
  if (target) requireOwn(life, target, by);
  if (target && target.id === sender?.id) throw new BroodError("usage", "That is yourself. Name another agent.");
  if (now && (!target || sender?.ancestors.includes(target.id))) {
    throw new BroodError("refused", `${NO_INTERRUPTING} Send it without \`now\`.`);
  }
  if (target) return (await sendPrompt(call, { id: target.id, prompt: text, background: true, now })).child;
  if (sender) tell(life, sender.reportsTo, { type: "message", from: sender.id, text }, by);
  return undefined;
}

export interface QueuedItem {
  id: string;
  type: Item["content"]["type"];
  /** The child that it comes from, unless it is a follow-up. */
  from?: string;
  /** Empty for a report, which its own child shows. */
  text: string;
}

const MOST_ITEMS = 50;
const LONGEST_TEXT = 4000;

/** The first items that wait for a child's next turn. It takes none of them. */
export const queued = method({
  input: z.strictObject({ id }),
  access: { only: "person", act: "reads another's inbox" },
  route: "read",
  handle({ life, find }, request): QueuedItem[] {
    const items = unreadMail(life, find(request.id).id);
    return items.slice(0, MOST_ITEMS).map(({ id, content }) => {
      if (content.type === "report") return { id, type: "report", from: content.of.child, text: "" };
      const text = content.text.length > LONGEST_TEXT ? `${content.text.slice(0, LONGEST_TEXT)}…` : content.text;
      return { id, type: content.type, text, ...(content.type === "message" && { from: content.from }) };
    });
  },
});

/** Takes back a follow-up that no turn has carried yet. */
export const withdraw = method({
  input: z.strictObject({ id, item: z.string() }),
  access: { only: "person", act: "withdraws a follow-up" },
  route: "act",
  handle(call, request): void {
    const { id: child } = call.find(request.id);
    const item = unread(call.life.store, addressOf(child)).find((each) => each.id === request.item);
    if (item?.content.type !== "prompt" || isTask(item) || item.enteredRun !== undefined)
      throw new BroodError("refused", "The agent has that follow-up already. Send another to take it back.");
    spend(call.life.store, item);
    journalOf(call).touch([child]);
  },
});

const STEERING_LIMIT = 5000;

/**
 * Gets an unread item to the agent without waiting for its turn to end. An agent that cannot take it in mid-turn has
 * that turn cut short, and the next one carries it: the run goes on, so there is no report and no child is cancelled.
 */
async function steer({ life }: Supervisor, run: Run, id: string): Promise<void> {
  const { turn, prompted } = run;
  const item = life.store.item(id);
  unpark(life, run);
  if (!turn || item?.state !== "unread") return;
  if (prompted?.steer) {
    enter(life, run, [item]);
    // While it is leased the run cannot complete, and no turn can carry it.
    life.store.saveItem({ ...item, state: "leased" });
    await life.store.saved();
    const text = item.content.type === "prompt" ? item.content.text : life.frame(deliveryOf(life.store, item));
    const steering = prompted.steer(text);
    const taken = (await within(life.clock, STEERING_LIMIT, steering)) && (await steering);
    if (taken) spend(life.store, item);
    else life.store.saveItem(item);
    life.changes.announce(item.to, "tree");
    if (taken) return;
  }
  turn.settle({ state: "redirected" });
}
