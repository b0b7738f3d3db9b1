/** The wait, in milliseconds, that a provider's error names: "Resets in 4hr 19min", "try again in 1m30.5s". */
export function readWait(text: string): number | undefined {
  for (const lead of text.matchAll(LEAD)) {
    const start = lead.index + lead[0].length;
    const rest = text.slice(start, start + LONGEST_PHRASE);
    const wait = sumOfAmounts(rest) ?? (/^retry-after/i.test(lead[0]) ? headerSeconds(rest) : undefined);
    if (wait !== undefined) return Math.round(wait);
  }
  return undefined;
}

const LONGEST_PHRASE = 100;

const LEAD =
  /\b(?:(?:resets?|retry(?:ing)?|again|available|refresh(?:es)?) (?:in|after)|wait(?: for)?|retry-after|retry_?delay)[\s:="\\]{1,6}(?:about |approximately |~)?/gi;

const AMOUNT =
  /[ ,]*(?:and )?(\d{1,9}(?:\.\d+)?|an?(?= )) ?(ms|millisecond|s|sec|second|m|min|minute|h|hr|hour|d|day|week)s?(?![a-z])/giy;

const MILLISECONDS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

function sumOfAmounts(phrase: string): number | undefined {
  let sum: number | undefined;
  for (const [, amount = "", unit = ""] of phrase.toLowerCase().matchAll(AMOUNT)) {
    const size = /^(?:ms|milli)/.test(unit) ? 1 : (MILLISECONDS[unit.charAt(0)] ?? 0);
    sum = (sum ?? 0) + (amount.startsWith("a") ? 1 : Number(amount)) * size;
  }
  return sum;
}

/** Only the HTTP header may leave out its unit. */
function headerSeconds(phrase: string): number | undefined {
  const seconds = /^\d{1,9}(?![\d:-])/.exec(phrase);
  return seconds ? Number(seconds[0]) * 1000 : undefined;
}
