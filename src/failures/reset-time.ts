import { readClockTime } from "./clock-time.js";

/** When the limit that a provider's error speaks of lifts, in epoch milliseconds. A wait is counted from `now`. */
export function readReset(text: string, now: number, timeZone: string | undefined): number | undefined {
  const wait = readWait(text);
  if (wait !== undefined) return now + wait;
  const zones = { agent: timeZone, provider: Z_AI.test(text) ? "Asia/Shanghai" : undefined };
  for (const { phrase } of phrasesAfter(TIME_LEAD, text)) {
    const time = epochTime(phrase) ?? readClockTime(phrase, now, zones);
    if (canBeReset(time, now)) return time;
  }
  return undefined;
}

/** How long a provider's error asks to wait, in milliseconds. */
export function readWait(text: string): number | undefined {
  for (const { lead, phrase } of phrasesAfter(WAIT_LEAD, text)) {
    const wait = sumOfAmounts(phrase) ?? (/^retry-after/i.test(lead) ? headerWait(lead, phrase) : undefined);
    if (wait === undefined || (wait <= 60_000 && GOOGLE_DAILY.test(text))) continue;
    if (wait <= LONGEST_WAIT) return Math.round(wait);
  }
  return undefined;
}

/** A time that has passed, or is over a year away, is a mistake that no run should be parked for. */
export function canBeReset(time: number | undefined, now: number): boolean {
  return time !== undefined && time >= now && time <= now + LONGEST_WAIT;
}

const LONGEST_WAIT = 366 * 86_400_000;
const LONGEST_PHRASE = 100;
const MOST_PHRASES = 20;

/** Google names the seconds to the next minute even when it is the day's quota that is spent. */
const GOOGLE_DAILY = /PerDayPer(?:Project|User)/;
/** Z.ai writes Beijing time, and does not say so. */
const Z_AI = /Your limit will reset at \d{4}-|限额将在/;

/** Not "retrying in", which is the agent's own pause and says nothing of the limit. */
const WAIT_LEAD =
  /\b(?:(?:resets?|retry|again|come back|available|refresh(?:es)?) (?:in|after)|wait(?: for)?|retry-after(?:-ms)?|(?:retry_?|quotaReset)delay)[\s:="\\]{1,6}(?:about |approximately |~)?/gi;

const TIME_LEAD =
  /(?:(?:resets?|again|come back|available|regain access)(?:[ _]?(?:at|on|after|time(?:stamp)?))?|retry[- ]after|(?:limited|blocked|wait) until)[\s:="\\]{1,6}|limit reached\||限额将[在于] ?/gi;

function* phrasesAfter(leads: RegExp, text: string): Generator<{ lead: string; phrase: string }> {
  let count = 0;
  for (const { 0: lead, index } of text.matchAll(leads)) {
    if (++count > MOST_PHRASES) return;
    yield { lead, phrase: text.slice(index + lead.length, index + lead.length + LONGEST_PHRASE) };
  }
}

const AMOUNT =
  /[ ,]*(?:and )?(\d{1,9}(?:\.\d+)?|an?(?= )) ?(ms|millisecond|s|sec|second|m|min|minute|h|hr|hour|d|day|week)s?(?![a-z])/giy;

const MILLISECONDS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** "4hr 19min", "1m30.5s". */
function sumOfAmounts(phrase: string): number | undefined {
  let sum: number | undefined;
  for (const [, amount = "", unit = ""] of phrase.toLowerCase().matchAll(AMOUNT)) {
    const size = /^(?:ms|milli)/.test(unit) ? 1 : (MILLISECONDS[unit.charAt(0)] ?? 0);
    sum = (sum ?? 0) + (amount.startsWith("a") ? 1 : Number(amount)) * size;
  }
  return sum;
}

/** Only the HTTP headers may leave out their unit. */
function headerWait(header: string, phrase: string): number | undefined {
  const amount = /^\d{1,9}(?:\.\d+)?(?![\d:-])/.exec(phrase);
  return amount ? Number(amount[0]) * (/-ms/i.test(header) ? 1 : 1000) : undefined;
}

/** In seconds or in milliseconds. */
function epochTime(phrase: string): number | undefined {
  const [, seconds, milliseconds = "000"] = /^(\d{10})(\d{3})?(?!\d)/.exec(phrase) ?? [];
  return seconds === undefined ? undefined : Number(seconds + milliseconds);
}
