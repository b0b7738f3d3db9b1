import type { FailureKind } from "./failure.js";
import { readWait } from "./reset.js";

/** What an error's text says went wrong, and when a wait that it names, counted from `now`, is over. */
export function classify(text: string, now: number): { kind: FailureKind; resetAt?: number } {
  const kind = SIGNS.find(([, ...patterns]) => patterns.some((pattern) => pattern.test(text)))?.[0] ?? "unknown";
  const wait = readWait(text);
  return wait === undefined ? { kind } : { kind, resetAt: now + wait };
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
  ],
  [
    "quota",
    /usage[ _]?limit|insufficient_quota|quota[ _](?:\w{1,10} ){0,2}(?:exceeded|exhausted|reached)|out of quota/i,
    /(?:exceeded|exhausted|reached).{0,40}quota|exhausted your capacity|hit your (?:\w{1,10} )?limit/i,
    /(?:\d-hour|daily|weekly|monthly|session) limit/i,
  ],
  [
    "billing",
    /insufficient[ _](?:account )?(?:balance|credit|fund)|(?:credit )?balance is too low|(?:out of|more) credits/i,
    /payment required|no payment method|billing[ _](?:error|hard[ _]limit|not[ _]active)|spend(?:ing)? limit/i,
  ],
  ["rate_limit", /rate[ _-]?limit|too many requests|resource.{1,10}exhausted|throttl|(?:tokens|requests) per min/i],
  [
    "auth",
    /(?:incorrect|invalid|missing|expired|no)[ _](?:x-)?(?:api[ _-]?key|credentials|(?:access|bearer|auth) token)/i,
    /api[ _-]?key.{0,20}(?:invalid|not valid|missing|expired|revoked|not set)|token (?:has |is )?(?:expired|revoked)/i,
    /unauthori[sz]ed|unauthenticated|authentication[ _](?:error|failed|required)|not (?:logged|signed) in|run \/login/i,
  ],
  [
    "model",
    /model ?not ?found|model_not_found|(?:unknown|invalid|unsupported|no such) model/i,
    /\bmodels?\b.{0,100}(?:does not exist|not found|is not supported|decommissioned)/i,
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
