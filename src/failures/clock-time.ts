import { regionalZone, type Zone, zoneNamed } from "./time-zone.js";
import { MONTHS, readWritten, WEEKDAYS, type Written } from "./written-time.js";

const MINUTE = 60_000;
const DAY = 86_400_000;
/** A date with no year that is further off than this has more likely just passed. */
const HALF_A_YEAR = 183 * DAY;

/**
 * The coming moment that a phrase begins with: "9:50 AM", "Dec 26th, 2026 9:50 AM JST", "3pm (Europe/Berlin)", an ISO
 * time or an HTTP date. A day or a year that is left out is the next that fits.
 */
export function readClockTime(phrase: string, now: number, zones: Zones): number | undefined {
  const written = readWritten(phrase);
  const sinceMidnight = written && timeOfDay(written);
  if (!written || sinceMidnight === undefined) return undefined;
  const zone = zoneOf(written, zones);
  if (!zone) return undefined;

  const today = Math.floor((now + zone(now)) / DAY) * DAY;
  const moments = daysMeant(written, today).flatMap((day) => momentsAt(day + sinceMidnight, zone));
  if (written.second) return moments.find((moment) => moment >= now);
  // It has lost its seconds, so during that very minute it means the minute's end, not tomorrow.
  const next = moments.find((moment) => moment + MINUTE > now);
  return next !== undefined && next <= now ? next + MINUTE : next;
}

/** The zones of a time that names none. The agent's is by default the system's; the provider's has no default. */
interface Zones {
  agent: string | undefined;
  provider: string | undefined;
}

/** Agents write times for people to read. A stamp in numbers alone is from the provider's clock, wherever that stands. */
function zoneOf({ zone, half, month = "" }: Written, { agent, provider }: Zones): Zone | undefined {
  if (zone) return zoneNamed(zone);
  if (half || !/\d/.test(month)) return regionalZone(agent);
  return provider === undefined ? undefined : zoneNamed(provider);
}

function timeOfDay({ hour, minute = "0", second = "0", half }: Written): number | undefined {
  const seconds = Number(second.replace(",", "."));
  if (hour === undefined || Number(hour) > (half ? 12 : 23) || Number(minute) > 59 || seconds >= 60) return undefined;
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === "p" ? 12 : 0) : Number(hour);
  return (hours * 60 + Number(minute)) * MINUTE + Math.round(seconds * 1000);
}

/** The midnights that may be meant, earliest first. They and `today` are wall-clock times, written as if in UTC. */
function daysMeant(written: Written, today: number): number[] {
  const { weekday, relative, month } = written;
  if (month) return datesMeant(month, written, today);
  if (relative) return [relative.toLowerCase() === "today" ? today : today + DAY];
  if (!weekday) return [today, today + DAY];
  const first = today + ((WEEKDAYS.indexOf(weekday.toLowerCase()) + 7 - new Date(today).getUTCDay()) % 7) * DAY;
  return [first, first + 7 * DAY];
}

function datesMeant(month: string, { year, day }: Written, today: number): number[] {
  const index = /\d/.test(month) ? Number(month) - 1 : MONTHS.indexOf(month.toLowerCase());
  const thisYear = new Date(today).getUTCFullYear();
  const dates = (year ? [Number(year)] : [thisYear, thisYear + 1]).map((each) => Date.UTC(each, index, Number(day)));
  // Date.UTC takes the 30th of February for a day in March.
  return dates.filter((date) => new Date(date).getUTCMonth() === index && (year || date - today < HALF_A_YEAR));
}

/** As summer time begins, a zone's clocks skip some times. As it ends they show some twice, the earlier first here. */
function momentsAt(wallTime: number, zone: Zone): number[] {
  const guesses = [wallTime - zone(wallTime - DAY), wallTime - zone(wallTime + DAY)];
  return guesses.filter((moment) => moment + zone(moment) === wallTime);
}
