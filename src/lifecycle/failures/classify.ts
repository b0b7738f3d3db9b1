import type { FailureKind } from "./failure.js";
import { readReset } from "./reset-time.js";

/** What an error's text says went wrong, and when that is over. A clock time is read in `timeZone`, or the system's. */
export function classify(text: string, now: number, timeZone?: string): { kind: FailureKind; resetAt?: number } {
  const kind = kindsIn(text)[0] ?? "unknown";
  const resetAt = readReset(text, now, timeZone);
  return resetAt === undefined ? { kind } : { kind, resetAt };
}

/** An HTTP status decides the family, and the words choose within it. Nothing for a status that tells too little. */
export function kindOfStatus(status: number, text: string): FailureKind | undefined {
  const family = FAMILIES[status >= 500 && status < 600 ? 500 : status];
  return family && (kindsIn(text).find((kind) => family.includes(kind)) ?? family[0]);
}

/** The first of each is what the status means by itself. */
const FAMILIES: Record<number, FailureKind[]> = {
  401: ["auth"],
  402: ["billing", "quota"],
  403: ["auth", "quota", "billing", "model"],
  404: ["model"],
  408: ["network"],
  413: ["context_overflow"],
  429: ["rate_limit", "quota", "billing"],
  500: ["overloaded", "context_overflow"],
};

function kindsIn(text: string): FailureKind[] {
  const words = text.replace(DISK_QUOTA, "");
  const kinds = SIGNS.filter(([, ...signs]) => signs.some((sign) => sign.test(words))).map(([kind]) => kind);
  return kinds.map((kind) => (kind === "quota" || kind === "rate_limit" ? (kindOfWindow(words) ?? kind) : kind));
}

/** The system's words for EDQUOT, which a tool or an agent passes on as text. */
const DISK_QUOTA = /dis[ck] quota(?: exceeded)?|(?<=EDQUOT\W{1,3})quota exceeded|quota exceeded \(os error \d+\)/gi;

/** Providers call any limit a quota or a rate limit. The one window that a text names tells which it is. */
function kindOfWindow(text: string): FailureKind | undefined {
  const short = /per[ _-]?(?:sec|min)/i.test(text);
  const long = /per[ _-]?(?:day|week|month)/i.test(text);
  if (short === long) return undefined;
  return short ? "rate_limit" : "quota";
}

/**
 * The first row that matches wins. Words come before status codes, since a quota also arrives as a 429. No row
 * matches "billing" alone: errors about quotas and rate limits point to the billing page too.
 */
const SIGNS: [FailureKind, ...RegExp[]][] = [
  [
    "context_overflow",
    /maximum context length|context[ _](?:length|window|limit|size)[ _](?:is )?exceeded|context ?overflow/i,
    /(?:exceeds?|ran out of room in).{0,40}context (?:window|length|limit|size)/i,
    /(?:prompt|input) is too long|input token count.{0,40}exceeds/i,
    /too large to compact|exceed(?:s|ed) (?:the )?model(?:'s)? token limit/i,
  ],
  ["rate_limit", /not your usage limit|quota metric.{0,120}per minute/i],
  [
    "quota",
    /usage[ _]?limit|insufficient_quota|quota[ _](?:\w{1,10} ){0,2}(?:exceeded|exhausted|reached)|out of quota/i,
    /(?:exceeded|exhausted|reached).{0,40}quota|exhausted your capacity|hit your (?:\w{1,10} )?limit/i,
    /(?:\d-hour|daily|weekly|monthly|session) limit|out of (?:extra )?usage/i,
    /(?:have|has) no quota|free usage.{0,20}(?:exceeded|used up)|used up.{0,30}free usage|QuotaExceededException/i,
  ],
  [
    "billing",
    /insufficient[ _](?:account )?(?:balance|credit|fund)|(?:credit )?balance is too low|(?:out of|more) credits/i,
    /payment required|no payment method|billing[ _](?:error|hard[ _]limit|not[ _]active)|spend(?:ing)? limit|余额不足/i,
  ],
  [
    "rate_limit",
    /rate[ _-]?limit|too many requests|resource.{1,10}exhausted|throttl|(?:tokens|requests) per min/i,
    /too many tokens(?:,| per)/i,
  ],
  [
    "auth",
    /(?:incorrect|invalid|missing|expired|no)[ _](?:x-)?(?:api[ _-]?key|credentials|(?:access|bearer|auth) token)/i,
    /api[ _-]?key.{0,20}(?:invalid|not valid|missing|expired|revoked|not set)|token (?:has |is )?(?:expired|revoked)/i,
    /unauthori[sz]ed|unauthenticated|authentication[ _](?:error|failed|required)|not (?:logged|signed) in|run \/login/i,
    /security token.{0,40}(?:expired|invalid)/i,
  ],
  [
    "model",
    /model ?not ?found|model_not_found|(?:unknown|invalid|unsupported|no such) model/i,
    /\bmodels?\b.{0,100}(?:does not exist|not found|is not supported|decommissioned)|issue with the selected model/i,
  ],
  [
    "overloaded",
    /overloaded|at capacity|high demand|server[ _]error|(?:service|temporarily) unavailable/i,
    /bad gateway|gateway time-?out|server had an error/i,
  ],
  [
    "network",
    /\bE(?:CONN(?:REFUSED|RESET|ABORTED)|TIMEDOUT|NOTFOUND|AI_AGAIN|(?:HOST|NET)UNREACH)\b/,
    /(?:cannot|unable to|could not|failed to) connect|connection (?:error|refused|reset|timed out)|network error/i,
    /fetch failed|socket hang up|socket connection was closed|stream disconnected|request timed out/i,
  ],
  ["refusal", /content[ _](?:filter|policy|management policy)|violates? (?:our|the) usage polic/i],
  ["rate_limit", status("429")],
  ["billing", status("402")],
  ["auth", status("40[13]")],
  ["overloaded", status("50[0234]|529")],
];

/** An HTTP status where the text calls it one, so that a line number in a stack trace is not mistaken for it. */
function status(codes: string): RegExp {
  return new RegExp(String.raw`(?:^|status|code|http|error)\W{0,4}(?:${codes})\b`, "i");
}
