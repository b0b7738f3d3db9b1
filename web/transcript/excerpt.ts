import type { ToolCall } from "../../src/agents/tool-call.js";
import type { Message, Report } from "../../src/records.js";
import type { Page } from "../../src/supervisor/api.js";

/** Twice a page, so that what is being read survives the next page. */
const MOST_ENTRIES = 1000;
const MOST_MESSAGES = 10_000;
const LONGEST_JOINED_TEXT = 50_000;

/** The unbroken part of a transcript that the page holds. It is bounded, however long the transcript is. */
export interface Excerpt {
  messages: Message[];
  entries: Entry[];
  /** The position of its last message. */
  end: number;
  /** Whether it reaches the transcript's end, and so grows with it. */
  current: boolean;
}

/** What is drawn as one: a message, the pieces of one text, or a tool call with its updates. */
export interface Entry extends Pick<Message, "kind" | "run" | "at" | "data"> {
  /** The positions of its first and last messages. */
  first: number;
  last: number;
  text: string;
}

export function excerptOf(messages: Message[], end: number, current: boolean): Excerpt {
  return { messages, entries: entriesOf(messages, end - messages.length), end, current };
}

/** The position before its first message. */
export function startOf({ messages, end }: Excerpt): number {
  return end - messages.length;
}

export function withEarlier(excerpt: Excerpt, page: Page): Excerpt {
  if (page.position !== startOf(excerpt)) return excerpt;
  return excerptOf([...page.messages, ...excerpt.messages], excerpt.end, excerpt.current);
}

/** A page that does not begin where the excerpt ends is dropped, so that nothing is repeated or skipped. */
export function withLater(excerpt: Excerpt, page: Page, current: boolean): Excerpt {
  if (page.position - page.messages.length !== excerpt.end) return excerpt;
  return excerptOf([...excerpt.messages, ...page.messages], page.position, current);
}

/** Cut down to size, from the side that the reader is not at. */
export function trimExcerpt(side: "start" | "end", excerpt: Excerpt): Excerpt {
  const { messages, entries, end, current } = excerpt;
  const start = startOf(excerpt);
  if (entries.length <= MOST_ENTRIES && messages.length <= MOST_MESSAGES) return excerpt;
  if (side === "end") {
    const first = Math.max(entries.at(-MOST_ENTRIES)?.first ?? 0, end - MOST_MESSAGES + 1);
    return excerptOf(messages.slice(first - start - 1), end, current);
  }
  const last = Math.min((entries[MOST_ENTRIES]?.first ?? end + 1) - 1, start + MOST_MESSAGES);
  return excerptOf(messages.slice(0, last - start), last, false);
}

function entriesOf(messages: Message[], start: number): Entry[] {
  const entries: Entry[] = [];
  const calls = new Map<string, Entry>();
  const notices = new Set<string>();
  for (const [index, { kind, run, at, text = "", data, opens }] of messages.entries()) {
    if (kind === "notice" && !text && !Object(data).plan) continue;
    const position = start + index + 1;
    const previous = entries.at(-1);
    const streamed = (kind === "text" || kind === "thought") && previous?.kind === kind && !opens;
    const callId = kind === "tool" ? (data as Partial<ToolCall> | undefined)?.toolCallId : undefined;
    const call = callId && calls.get(`${run} ${callId}`);
    if (streamed && previous.text.length < LONGEST_JOINED_TEXT) {
      Object.assign(previous, { last: position, text: previous.text + text });
    } else if (call) {
      Object.assign(call, { last: position, data: Object.assign({}, call.data, data) });
    } else {
      const entry = { kind, run, at, text, data, first: position, last: position };
      if (kind === "notice") notices.add(`${run} ${text}`);
      if (kind === "outcome") entry.data = withoutTold(data as Report, notices);
      entries.push(entry);
      if (callId) calls.set(`${run} ${callId}`, entry);
    }
  }
  return entries;
}

/** A report repeats some notices among its warnings, for those who do not read the transcript. */
function withoutTold(report: Report, notices: ReadonlySet<string>): Report {
  return { ...report, warnings: report.warnings?.filter((warning) => !notices.has(`${report.run} ${warning}`)) };
}
