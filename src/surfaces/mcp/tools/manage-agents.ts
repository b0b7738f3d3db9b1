import { z } from "zod";
import { passages } from "../../../agents/digest/passages.js";
import { frame } from "../../../frame.js";
import { type Child, isLive, type Message } from "../../../lifecycle/index.js";
import { defineTool, howReportArrives } from "./tool.js";
import { reportsOf } from "./wait-agents.js";

const PAGE_CHARACTERS = 16_000;
const MOST_LISTED = 100;

const id = z.string().describe("A child's id or name");

export const sendMessage = defineTool({
  describe: () =>
    "Send a message to another agent, without waiting. One that is working reads it in its next turn. One that has " +
    "ended is resumed with its whole conversation, and reports again. Do not send your result to your parent: " +
    "your last message is your report.",
  input: {
    to: z.string().describe('An id, a name, or "parent"'),
    message: z.string(),
    now: z.boolean().optional().describe("Correct it in the middle of its turn"),
  },
  async run({ to, message, now }, call) {
    const child = await call.api.message({ to, text: message, now, inbox: call.inbox });
    const isOwn = child !== undefined && child.parent === call.self?.id;
    return `Sent to ${child?.id ?? "your parent"}.${isOwn ? ` It will answer in its report. ${howReportArrives(call)}` : ""}`;
  },
});

export const listAgents = defineTool({
  describe: ({ self }) =>
    `List ${self ? "the agents of your tree" : "your children and theirs"}: state, what each waits on, and task.`,
  input: {},
  async run(_, { api, self, inbox }) {
    const { children } = await api.list({ all: true, mine: !self, inbox });
    const recent = children.filter(({ state }, at) => isLive(state) || at >= children.length - MOST_LISTED);
    const you = (child: Child): string => (child.id === self?.id ? " (you)" : "");
    const lines = recent.map((child) => `${describeChild(child)}${you(child)}: ${JSON.stringify(child.task)}`);
    const leftOut = children.length - recent.length;
    if (leftOut > 0) lines.unshift(`${leftOut} older ones that have ended are left out.`);
    return lines.join("\n") || "You have started no children.";
  },
});

export const readTranscript = defineTool({
  describe: () =>
    "Read what a child was asked, said and did, a page at a time. Use it for the rest of a report that was cut, or " +
    "to see why one failed; not to watch a child work.",
  input: { id, offset: z.number().int().min(0).optional().describe("Where the page before said to go on") },
  async run({ id: reference, offset = 0 }, { api, signal, inbox }) {
    const { child } = await api.show({ id: reference, inbox });
    const messages: Message[] = [];
    for (let page = { position: 0, more: true }; page.more; ) {
      const next = await api.read({ id: child.id, after: page.position }, signal);
      messages.push(...next.messages);
      page = next;
    }
    const texts = passages(messages).map(({ text }) => text);
    const whole = texts.join("\n\n");
    const end = offset + PAGE_CHARACTERS;
    const more = end < whole.length ? `[${whole.length} characters in all. Go on with offset ${end}.]` : "[The end.]";
    return [describeChild(child), whole.slice(offset, end), more].join("\n\n");
  },
});

export const cancelAgent = defineTool({
  describe: () => "Stop one of your descendants. Its background children go on. send_message resumes it.",
  input: { id },
  async run({ id: reference }, call) {
    const [child] = (await call.api.cancel({ id: reference, mine: true, inbox: call.inbox })) as [Child];
    const { children } = await call.api.list({ under: child.id });
    const left = children.length > 0 ? [`Still working below it: ${children.map((each) => each.id).join(", ")}.`] : [];
    // Taken here, so that the caller is not told of its own action again.
    return [...(await reportsOf(call, [child])).map(frame), ...left].join("\n\n");
  },
});

function describeChild({ id, name, agent, state, waiting, parent, unread }: Child): string {
  const waitsOn = waiting && `waiting on ${waiting.on}`;
  const facts = [agent, state, waitsOn, parent && `child of ${parent}`, unread && `${unread} unread`];
  return `${id}${name ? ` "${name}"` : ""} (${facts.filter(Boolean).join(", ")})`;
}
