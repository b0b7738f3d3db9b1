import { zoneNamed } from "./time-zone.js";

/** The parts of a date and a time, as they were written. */
export type Written = Partial<
  Record<"weekday" | "relative" | "year" | "month" | "day" | "hour" | "minute" | "second" | "half" | "zone", string>
>;

export const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
export const WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

/**
 * The parts that a phrase begins with, in any order. Nothing if it goes on with more of a date or a time than can be
 * read, since the parts without that would name another moment.
 */
export function readWritten(phrase: string): Written | undefined {
  let written: Written = {};
  let rest = phrase.replace(/\s+/g, " ");
  for (;;) {
    const part = nextPart(rest, written);
    if (!part) return UNREAD.test(rest.replace(JOINT, "")) ? undefined : written;
    written = { ...written, ...part.fields };
    rest = part.rest;
  }
}

function nextPart(text: string, written: Written): { fields: Written; rest: string } | undefined {
  const start = text.replace(JOINT, "");
  for (const pattern of PARTS) {
    const { 0: whole = "", groups = {} } = pattern.exec(start) ?? {};
    const fields = Object.entries(groups).filter(([, value]) => value !== undefined);
    if (fields.length > 0 && fields.every(([name]) => !(name in written))) {
      return { fields: Object.fromEntries(fields), rest: start.slice(whole.length) };
    }
  }
  return written.hour && !written.zone ? nextZone(text) : undefined;
}

/** Whatever looks like a zone is taken for one, known or not. */
function nextZone(text: string): { fields: Written; rest: string } | undefined {
  const start = text.replace(/^,? ?(?:in )?[([（]?/, "");
  const word = /^\p{L}+/u.exec(start)?.[0] ?? "";
  const zone = ZONE.exec(start)?.[0] ?? (zoneNamed(word) ? word : ABBREVIATION.exec(start)?.[0]);
  if (zone === undefined || /^(?:your|local) /i.test(zone)) return undefined;
  // An offset in brackets settles what a name before it means: "CST (UTC+8)".
  const [more = "", offset] = /^ ?\(((?:UTC|GMT)[+−-][\d:]+)\)/.exec(start.slice(zone.length)) ?? [];
  return { fields: { zone: offset ?? zone }, rest: start.slice(zone.length + more.length).replace(/^[)\]）]/, "") };
}

const JOINT = /^(?:T(?=\d)|,? ?(?:(?:at|on) )?)/i;
const MONTH = String.raw`(?<month>${MONTHS.join("|")})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?`;
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?\b`;
const WEEKDAY = String.raw`(?<weekday>${WEEKDAYS.join("|")})(?:(?:s|nes|rs|ur)?day|s|rs)?\b`;

const PARTS = [
  String.raw`(?<year>\d{4})[-/](?<month>\d\d?)[-/](?<day>\d\d?)(?!\d)`,
  `${MONTH} ${DAY}(?!:)`,
  `${DAY} (?:of )?${MONTH}`,
  WEEKDAY,
  String.raw`(?<relative>today|tomorrow)\b`,
  String.raw`(?<hour>\d\d?)(?=:\d\d| ?[ap]\.?m\b)(?::(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))?)?(?!:?\d)(?: ?(?<half>[ap])(?:m\b|\.m\.?))?`,
  String.raw`(?<year>\d{4})\b(?![-/])`,
].map((source) => new RegExp(`^${source}`, "i"));

const ZONE =
  /^(?:(?:(?:UTC|GMT) ?[+−-] ?|[+−-])\d+(?:[:.]\d+)*|[a-z]+(?:\/[\w+-]+)+|(?!(?:or|and|at|by|to|if|the) )(?:[a-z]+ ){1,3}time\b)/i;
const ABBREVIATION = /^(?:[A-Z]{2,5}|[acgi]st)\b/;
const UNREAD = new RegExp(String.raw`^(?:\d+[-/.:]\d|the \d|next |yesterday|${MONTH} \d)`, "i");
