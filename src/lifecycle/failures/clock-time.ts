const MINUTE = 60_000;
const DAY = 86_400_000;
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/**
 * The moment that a phrase begins with: "9:50 AM", "Dec 26th, 2026 9:50 AM", "3pm (Europe/Berlin)", an ISO time or an
 * HTTP date. A day or a year that is left out is the next that fits. With no zone named or given, it is the system's.
 */
export function readClockTime(phrase: string, now: number, timeZone: string | undefined): number | undefined {
  const exact = Date.parse(EXACT.exec(phrase)?.[0] ?? "");
  if (!Number.isNaN(exact)) return exact;

  const written: Written = WRITTEN.exec(phrase)?.groups ?? {};
  const sinceMidnight = timeOfDay(written);
  const zone = clockOf(written.zone ?? written.utc ?? timeZone);
  if (sinceMidnight === undefined || !zone) return undefined;

  const moments = daysMeant(written, new Date(now + offsetAt(now, zone))).map((day) =>
    momentOf(day + sinceMidnight, zone),
  );
  if (moments.length === 1) return moments[0];
  // A clock time has lost its seconds, so during that very minute it means the minute's end, not tomorrow.
  const next = moments.find((moment) => moment + MINUTE > now);
  return next !== undefined && next <= now ? next + MINUTE : next;
}

type Written = Partial<Record<string, string>>;

const EXACT = /^(?:\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)|\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT)/;

const DATE = String.raw`(?<iso>\d{4}-\d\d-\d\d)|(?<month>${MONTHS.join("|")})[a-z]* (?<day>\d\d?)(?:st|nd|rd|th)?(?:,? (?<year>\d{4}))?`;
const TIME = String.raw`(?<hour>\d\d?)(?=:\d\d|\s?[ap]m)(?::(?<minute>[0-5]\d)(?::(?<second>[0-5]\d))?)?(?:\s?(?<half>[ap])m)?\b`;
const ZONE = String.raw`\((?<zone>\w+/[\w/+-]+)\)|\(?(?<utc>UTC|GMT)\b(?![+-])`;
const WRITTEN = new RegExp(`^(?:(?:${DATE})(?:T|,? (?:at )?))?${TIME}(?: (?:${ZONE}))?`, "i");

function timeOfDay({ hour, minute = "0", second = "0", half }: Written): number | undefined {
  if (hour === undefined || Number(hour) > (half ? 12 : 23)) return undefined;
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === "p" ? 12 : 0) : Number(hour);
  return (hours * 60 + Number(minute)) * MINUTE + Number(second) * 1000;
}

/** The midnights that may be meant, earliest first. They and `today` are wall-clock times, written as if in UTC. */
function daysMeant({ iso, month, day, year }: Written, today: Date): number[] {
  if (iso) return [Date.parse(iso)].filter((midnight) => !Number.isNaN(midnight));
  if (!month) return [0, DAY].map((later) => Math.floor(today.getTime() / DAY) * DAY + later);
  const years = year ? [Number(year)] : [today.getUTCFullYear(), today.getUTCFullYear() + 1];
  return years.map((each) => Date.UTC(each, MONTHS.indexOf(month.toLowerCase()), Number(day)));
}

/** The offset is taken twice, since summer time may begin or end between the first guess and the moment. */
function momentOf(wallTime: number, zone: Intl.DateTimeFormat): number {
  return wallTime - offsetAt(wallTime - offsetAt(wallTime, zone), zone);
}

function offsetAt(moment: number, zone: Intl.DateTimeFormat): number {
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(zone.format(moment)) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE;
}

/** Nothing for a zone that is not known: no time is better than a wrong one. `TZ` may begin with a colon. */
function clockOf(timeZone: string | undefined): Intl.DateTimeFormat | undefined {
  try {
    return new Intl.DateTimeFormat("en", {
      timeZone: timeZone?.replace(/^:/, "") || undefined,
      timeZoneName: "longOffset",
    });
  } catch {
    return undefined;
  }
}
