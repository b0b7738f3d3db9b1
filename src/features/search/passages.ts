import type { Connection } from "../../store/connection.js";
import { type Bytes, decode, SHAPES } from "../../store/decode.js";

/** A prompt, a tool call's title, or an agent's message with its pieces joined. Its id and position are its first link's. */
export interface Passage {
  id: number;
  position: number;
  kind: "prompt" | "text" | "tool";
  text: string;
}

const PAGE_LINKS = 64;
/** A longer message is split, so that it is never held whole. */
const LONGEST = 250_000;
/** A passage that is cut off runs on this far, so that the word at the cut is whole in it. */
const OVERLAP = 500;

const LINKS = `
  SELECT rowid AS id, position, kind, opens,
         CAST(coalesce(CASE WHEN kind = 'tool' AND json_valid(data) THEN data -> '$.title' END, text) AS BLOB) AS json
  FROM messages WHERE child = ? AND position >= ? AND kind IN ('prompt', 'text', 'tool') AND json IS NOT NULL
  ORDER BY position LIMIT ${PAGE_LINKS}`;

/** A child's passages from that position on, each once it is whole, and last the message that may still grow. */
export function* passagesOf(database: Connection, child: string, from: number): Generator<Passage> {
  let message: Passage | undefined;
  for (const { opens, ...link } of linksOf(database, child, from)) {
    if (link.kind !== "text") {
      yield link;
    } else if (message && !opens && !endsBefore(message, link)) {
      message.text += link.text;
    } else {
      if (message) yield opens ? message : { ...message, text: message.text + link.text.slice(0, OVERLAP) };
      message = link;
    }
  }
  if (message) yield message;
}

function endsBefore(message: Passage, next: Passage): boolean {
  return message.text.length >= LONGEST && (/\s/.test(next.text) || message.text.length >= 2 * LONGEST);
}

/** One that is damaged reads as a space. */
function* linksOf(database: Connection, child: string, from: number): Generator<Passage & { opens: number }> {
  for (let next: number | undefined = from; next !== undefined; ) {
    const page: (Omit<Passage, "text"> & { opens: number; json: Bytes })[] = database.all(LINKS, child, next);
    for (const { json, ...link } of page) yield { ...link, text: decode<string>(json, SHAPES.text) ?? " " };
    const last = page[PAGE_LINKS - 1];
    next = last && last.position + 1;
  }
}
