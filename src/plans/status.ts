// The words in which trackers and people say where a task stands.
import type { Item } from "./plan.js";

const FINISHED =
  /^(?:done|closed|complete|completed|resolved|finished|shipped|merged|released|deployed|fixed|implemented|verified|passed|cancell?ed|won ?t (?:do|fix)|will not do|not planned|duplicate|obsolete|invalid|rejected|declined|dropped|abandoned|archived|deleted|tombstone|superseded|skipped|erledigt|fertig|geschlossen|x$)(?![a-z])/;
const POSTPONED = /^(?:deferred|postponed|on hold|paused|icebox|someday|pinned)\b/;
const OPEN =
  /^(?:$|open|new|to ?do|pending|backlog|planned|ready|not started|unstarted|started|in ?progress|doing|wip|active|blocked|triage|reopened|(?:in )?review|selected for development)/;

/** A word that is not known counts as open, and `unknownStatuses` tells of it. */
export function statusFrom(word: unknown): Item["status"] {
  if (/[✅✓✔☑]/u.test(`${word}`) || FINISHED.test(plain(word))) return "finished";
  return POSTPONED.test(plain(word)) ? "postponed" : "open";
}

export function unknownStatuses(words: unknown[]): string[] {
  const unknown = new Set(words.filter((word) => statusFrom(word) === "open" && !OPEN.test(plain(word))));
  const named = [...unknown].slice(0, 10).map((word) => JSON.stringify(word));
  return named.length > 0 ? [`These statuses are not known, and count as open: ${named.join(", ")}.`] : [];
}

function plain(word: unknown): string {
  return `${word ?? ""}`
    .toLowerCase()
    .replace(/[^\p{L}]+/gu, " ")
    .trim();
}
