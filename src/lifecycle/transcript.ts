// Law 6. Recorded as it happens.

import { isoTime } from "./clock.js";
import { truncate } from "./frame.js";
import type { Lifecycle } from "./lifecycle.js";
import type { Message, Report } from "./records.js";
import { definedOnly } from "./records.js";
import type { Run } from "./run.js";
import type { Link, RunId, RunRow, Store } from "./store.js";

/** A reader is given no more at once, unless one report is longer. */
export const REPORT_CHARACTERS_AT_ONCE = 8 * 2 ** 20;

/** The one way into a transcript. There is none to change it. */
export function record(life: Lifecycle, run: Run, entry: Pick<Link, "kind" | "text" | "data" | "opens">): void {
  const { kind, text, data, opens } = entry;
  life.store.append({ kind, text, data, opens, child: run.child.id, run: run.row.number, at: life.clock.now() });
  life.changes.announce(`transcript:${run.child.id}`);
}

export function readPage(store: Store, child: string, after: number): { messages: Message[]; position: number } {
  const messages: Message[] = [];
  let position = after;
  let room = REPORT_CHARACTERS_AT_ONCE;
  for (const link of store.links(child, after)) {
    const message = messageFromLink(store, link);
    messages.push(message);
    position = link.position;
    if (link.kind === "report" || link.kind === "outcome") room -= (message.data as Report).text.length;
    if (room <= 0) break;
  }
  return { messages, position };
}

/** A child's whole chain: for a fork, that begins with its source's, up to where it was forked. */
export function* readChain(store: Store, child: string, length = Number.POSITIVE_INFINITY): Generator<Message> {
  const origin = store.child(child)?.spec.origin;
  if (origin) yield* readChain(store, origin.child, origin.position);
  for (let after = 0; after < length; ) {
    const { messages, position } = readPage(store, child, after);
    if (messages.length === 0) return;
    yield* messages.slice(0, length - after);
    after = position;
  }
}

export function reportId({ child, run }: RunId): string {
  return `${child}.r${run}`;
}

/** The report of a run that has ended, with no more of its text than the `longest`. */
export function reportOf(store: Store, of: RunId, longest?: number): Report {
  const row = store.run(of.child, of.run);
  if (!row?.outcome) throw new Error(`Run ${reportId(of)} has not ended.`);
  return {
    type: "report",
    id: reportId(of),
    child: of.child,
    run: of.run,
    agent: row.agent,
    ...row.outcome,
    text: textOf(store, row, longest),
    ...row.extras,
    ...(row.usage && { usage: row.usage }),
    ...(row.warnings.length > 0 && { warnings: row.warnings }),
  };
}

/** The text of a run's report: its last message, after its preface and its findings unless a later part repeats them. */
export function textOf(
  store: Store,
  row: Pick<RunRow, "child" | "preface" | "findings" | "said">,
  longest?: number,
): string {
  const parts = [row.preface, row.findings, row.said].map((span) => (span ? store.text(row.child, span, longest) : ""));
  return parts.reduceRight((rest, part) =>
    rest.includes(part.trim()) ? rest : truncate(`${part.trimEnd()}\n\n${rest}`.trimEnd(), longest ?? Infinity),
  );
}

/** A `report` or `outcome` link only points at its run, so that a long text is stored once. */
function messageFromLink(store: Store, { child, position, run, at, kind, text, data, opens }: Link): Message {
  const before = position > 1 ? { child, position: position - 1 } : store.child(child)?.spec.origin;
  const shown = kind === "report" || kind === "outcome" ? reportOf(store, data as RunId) : data;
  const parentId = before ? `${before.child}.${before.position}` : null;
  const link = { id: `${child}.${position}`, parentId, child, run, at: isoTime(at), kind };
  return { ...link, ...definedOnly({ text, opens: opens || undefined, data: shown }) };
}
