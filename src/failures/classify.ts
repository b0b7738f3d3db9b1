import type { FailureKind } from "./failure.js";
import { readReset, readWait } from "./reset-time.js";
import { CAUSES, WINDOWS, WORDINGS, type Wording } from "./wordings.js";

/** What an error's text says went wrong, and when that is over. A clock time is read in `timeZone`, or the system's. */
export function classify(text: string, now: number, timeZone?: string): { kind: FailureKind; resetAt?: number } {
  const kind = kindsIn(text)[0] ?? "unknown";
  const resetAt = readReset(text, now, timeZone);
  return resetAt === undefined ? { kind } : { kind, resetAt };
}

/**
 * An HTTP status decides the family, and the words choose within it, unless they name a cause outright. Nothing for a
 * status that tells too little.
 */
export function kindOfStatus(status: number, text: string): FailureKind | undefined {
  const family = FAMILIES[status >= 500 && status < 600 ? 500 : status];
  if (!family) return undefined;
  return matching(CAUSES, plainWords(text))[0] ?? kindsIn(text).find((kind) => family.includes(kind)) ?? family[0];
}

/** The first of each is what the status means by itself. */
const FAMILIES: Record<number, FailureKind[]> = {
  401: ["auth", "billing", "model"],
  402: ["billing", "quota"],
  403: ["auth", "quota", "billing", "model", "rate_limit", "refusal"],
  404: ["model"],
  408: ["network"],
  413: ["context_overflow", "rate_limit", "quota"],
  429: ["rate_limit", "quota", "billing", "model"],
  500: ["overloaded", "context_overflow", "model"],
};

const DAY = 86_400_000;

function kindsIn(text: string): FailureKind[] {
  const words = plainWords(text);
  const [window, other] = matching(WINDOWS, words);
  // No limit for a minute takes a day to lift.
  const named = (readWait(text) ?? 0) >= DAY ? "quota" : other ? undefined : window;
  const kinds = matching([...CAUSES, ...WORDINGS], words);
  return kinds.map((kind) => (kind === "quota" || kind === "rate_limit" ? (named ?? kind) : kind));
}

function matching(table: Wording[], words: string): FailureKind[] {
  return table.filter(([, ...patterns]) => patterns.some((pattern) => pattern.test(words))).map(([kind]) => kind);
}

/** One spelling for prose, codes and class names. A link goes, since the page that it names is not what went wrong. */
function plainWords(text: string): string {
  return text
    .replace(DISK_QUOTA, "")
    .replace(/https?:\/\/[^\s"'\\]+/g, "")
    .replace(/(?<=[a-z])(?=[A-Z])/g, " ")
    .replace(/(?:\\+n|[\s_-])+/g, " ")
    .replaceAll("’", "'")
    .toLowerCase();
}

/** The system's words for EDQUOT, which a tool or an agent passes on as text. */
const DISK_QUOTA = /dis[ck] quota(?: exceeded)?|(?<=EDQUOT\W{1,3})quota exceeded|quota exceeded \(os error \d+\)/gi;
