import { type Link, type RunId, type Span, truncate } from "../lifecycle/index.js";
import type { Connection } from "./connection.js";
import { asBytes, type Bytes, decode, SHAPES } from "./decode.js";

const TEXT = asBytes("text");
const DATA = asBytes("data");
const PAGE_LINKS = 500;
const PAGE_BYTES = 1_000_000;
const PIECE_LINKS = 64;
/** Joining stops here, so that a link stays a size that is pleasant to read and to page. */
const JOINED_CHARACTERS = 64_000;
/** What is read in the place of a link that is damaged. */
const GAP_TEXT = "A part of the transcript is missing here: it is damaged.";
const GAP = { kind: "notice", text: GAP_TEXT, data: { gap: true } } as const;

interface MessageRow extends Omit<Link, "text" | "data" | "opens"> {
  text: Bytes | null;
  data: Bytes | null;
  opens: number;
}

/** The messages table. Pieces of text are held back until a commit or a reader comes, and stored as one link. */
export class Transcripts {
  readonly #held = new Map<string, Omit<Link, "position">>();

  constructor(private readonly database: Connection) {
    database.flush = () => {
      for (const child of this.#held.keys()) this.#flush(child);
    };
  }

  append(link: Omit<Link, "position">): void {
    const held = this.#held.get(link.child);
    const streamed = (link.kind === "text" || link.kind === "thought") && link.data === undefined;
    if (streamed && !link.opens && held?.kind === link.kind && (held.text?.length ?? 0) < JOINED_CHARACTERS) {
      held.text = (held.text ?? "") + (link.text ?? "");
      return;
    }
    this.#flush(link.child);
    if (streamed) {
      this.#held.set(link.child, { ...link });
      this.database.beginSoon();
    } else {
      this.#insert(link);
    }
  }

  links(child: string, after: number): Link[] {
    this.#flush(child);
    const sizesSql = `SELECT position, ifnull(octet_length(text), 0) + ifnull(octet_length(data), 0) AS size
      FROM messages WHERE child = ? AND position > ? ORDER BY position LIMIT ${PAGE_LINKS}`;
    const sizes = this.database.all<{ position: number; size: number }>(sizesSql, child, after);
    let last = after;
    let room = PAGE_BYTES;
    for (const { position, size } of sizes) {
      if (room <= 0) break;
      room -= size;
      last = position;
    }
    const sql = `SELECT child, position, run, at, kind, opens, ${TEXT}, ${DATA} FROM messages
      WHERE child = ? AND position > ? AND position <= ? ORDER BY position`;
    const rows = this.database.all<MessageRow>(sql, child, after, last);
    return rows.map((row) => ({ ...row, opens: row.opens === 1, ...(contentOf(row) ?? GAP) }));
  }

  /** The positions of the links that are damaged. */
  *gaps(child: string): Generator<number> {
    for (let page = this.links(child, 0); page.length > 0; page = this.links(child, page.at(-1)?.position ?? 0)) {
      for (const { data, position } of page) if (data === GAP.data) yield position;
    }
  }

  lastPosition(child: string): number {
    this.#flush(child);
    const sql = "SELECT max(position) AS last FROM messages WHERE child = ?";
    return this.database.get<{ last: number | null }>(sql, child)?.last ?? 0;
  }

  lastSaid(child: string, run: number): Span | undefined {
    const sql = `SELECT position AS first, run FROM messages
      WHERE child = ? AND position <= ? AND (opens OR run != ?) ORDER BY position DESC LIMIT 1`;
    for (let last = this.lastPosition(child); ; ) {
      const found = this.database.get<{ first: number; run: number }>(sql, child, last, run);
      if (found?.run !== run) return undefined;
      const span = { first: found.first, last };
      for (const piece of this.#pieces(child, span)) if (/\S/.test(piece)) return span;
      last = found.first - 1;
    }
  }

  text(child: string, span: Span, longest = Number.POSITIVE_INFINITY): string {
    let text = "";
    for (const piece of this.#pieces(child, span)) {
      text += piece;
      if (text.length > longest) return truncate(text, longest);
    }
    return text;
  }

  reportsEntered(child: string): { of: RunId; at: number }[] {
    const sql = `SELECT at, ${DATA} FROM messages WHERE child = ? AND kind = 'report'`;
    return this.database.all<{ at: number; data: Bytes }>(sql, child).flatMap(({ at, data }) => {
      const of = decode<RunId>(data, SHAPES.runId);
      return of ? { of, at } : [];
    });
  }

  /** A few links at a time, so that a long text is never held twice over, nor read further than is needed. */
  *#pieces(child: string, { first, last }: Span): Generator<string> {
    const sql = `SELECT ${TEXT} FROM messages WHERE child = ? AND position BETWEEN ? AND ? AND kind = 'text' ORDER BY position`;
    for (let from = first; from <= last; from += PIECE_LINKS) {
      const to = Math.min(from + PIECE_LINKS - 1, last);
      const rows = this.database.all<Pick<MessageRow, "text">>(sql, child, from, to);
      for (const { text } of rows)
        yield text === null ? "" : (decode<string>(text, SHAPES.text) ?? `\n[${GAP_TEXT}]\n`);
    }
  }

  #flush(child: string): void {
    const held = this.#held.get(child);
    if (!held) return;
    this.#held.delete(child);
    this.#insert(held);
  }

  #insert({ child, run, at, kind, opens, text, data }: Omit<Link, "position">): void {
    const sql = `INSERT INTO messages (child, position, run, at, kind, opens, text, data)
      VALUES (?, (SELECT ifnull(max(position), 0) + 1 FROM messages WHERE child = ?), ?, ?, ?, ?, ?, ?)`;
    const content = [text, data].map((value) => JSON.stringify(value) ?? null);
    this.database.write(sql, child, child, run, at, kind, opens ? 1 : 0, ...content);
  }
}

/** Nothing, if it is damaged. */
function contentOf(row: MessageRow): { text: string | undefined; data: unknown } | undefined {
  const pointsAtRun = row.kind === "report" || row.kind === "outcome";
  const text = row.text === null ? undefined : decode<string>(row.text, SHAPES.text);
  const data = row.data === null ? undefined : decode(row.data, pointsAtRun ? SHAPES.runId : SHAPES.data);
  const isLost =
    (row.text !== null && text === undefined) || ((row.data !== null || pointsAtRun) && data === undefined);
  return isLost ? undefined : { text, data };
}
