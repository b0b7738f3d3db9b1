import fc from "fast-check";
import { expect, test } from "vitest";
import { classify } from "../../src/failures/classify.js";
import { providerFailure } from "../../src/failures/describe.js";

const SEEDED = { seed: 20_270_105, numRuns: 500 };
const MINUTE = 60_000;
const DAY = 86_400_000;
/** A Friday. */
const NOW = Date.parse("2026-12-25T08:00:00Z");

/** The agent's own zone is one that no example names, so that a zone which is ignored shows. */
const read = (phrase: string, now = NOW): number | undefined =>
  classify(`Usage limit reached. It resets ${phrase}`, now, "Pacific/Marquesas").resetAt;

test.each([
  ["at 2027-01-05 18:00:00 +08:00", "2027-01-05T10:00Z"],
  ["at 2027-01-05 18:00:00 UTC+8.", "2027-01-05T10:00Z"],
  ["at 2027-01-05 18:00:00 (UTC+08:00)", "2027-01-05T10:00Z"],
  ["at 2027-01-05 18:00:00 GMT-0530", "2027-01-05T23:30Z"],
  ["at 2027-01-05 18:00:00 UTC−3", "2027-01-05T21:00Z"],
  ["at 2027-01-05 18:00:00 JST", "2027-01-05T09:00Z"],
  ["at 2027-01-05 18:00:00 PST, so wait", "2027-01-06T02:00Z"],
  ["at 2027-01-05 18:00:00 (Asia/Tokyo)", "2027-01-05T09:00Z"],
  ["at 2027/01/05 18:00 Asia/Tokyo.", "2027-01-05T09:00Z"],
  ["at 2027-01-05T18:00:00+0800", "2027-01-05T10:00Z"],
  ["at 2027-01-05 18:00:00.250Z", "2027-01-05T18:00:00.250Z"],
  ["at 2027-01-05 18:00:00 +0800 CST", "2027-01-05T10:00Z"],
  ["at 2027-01-05 18:00 CST (UTC+8)", "2027-01-05T10:00Z"],
  ["at 2027-01-05 18:00 Beijing time", "2027-01-05T10:00Z"],
  ["at 2027-01-05 18:00（北京时间）", "2027-01-05T10:00Z"],
  ["at Tue Jan 05 2027 18:00:00 GMT+0800 (China Standard Time)", "2027-01-05T10:00Z"],
  ["at Tue Jan  5 18:00:00 JST 2027", "2027-01-05T09:00Z"],
  ["on 5 January 2027 at 6 p.m. cet", "2027-01-05T17:00Z"],
  ["at 6pm ET on July 5, 2027", "2027-07-05T22:00Z"],
  ["at 6:00\u202fPM Pacific Time", "2026-12-26T02:00Z"],
  ["at 9am UTC tomorrow", "2026-12-26T09:00Z"],
  ["Monday at 9am UTC", "2026-12-28T09:00Z"],
  ["at 9am local time", "2026-12-25T18:30Z"],
  ["at 9am. API keys are not affected", "2026-12-25T18:30Z"],
  ["at 9am or at any time after", "2026-12-25T18:30Z"],
])("a reset %s is at %s", (phrase, moment) => {
  expect(read(phrase)).toBe(Date.parse(moment));
});

test.each([
  ["an ambiguous zone", ["at 18:00 CST", "at 6pm IST", "at 6pm ist"]],
  ["an ambiguous date", ["at 9am on 01/05/2027", "on 01/05/2027 at 9am"]],
  [
    "an unknown zone",
    ["at 18:00 XYZT", "at 6pm (Mars/Olympus)", "at 6pm Lagos time", "at 18:00 UTC+25", "at 18:00 UTC+5.5"],
  ],
  ["an impossible date", ["at 2027-02-30 18:00 UTC", "at 2027-02-30T18:00:00Z", "at 2027-13-01 18:00", "Apr 31, 6pm"]],
  ["an impossible time", ["at 25:00", "at 18:75", "at 18:00:99", "at 2027-03-14 02:30 (America/New_York)"]],
  ["a time that has passed", ["at 2026-12-24 18:00 UTC", "at 1700000000", "Dec 24, 6pm", "today at 7am UTC"]],
  ["a time that is absurdly far", ["at 2099-01-01T00:00:00Z", "at 9999999999", "in 99999 days"]],
])("a reset with %s is left out", (_, phrases) => {
  expect(phrases.filter((phrase) => read(phrase) !== undefined)).toEqual([]);
});

test.each([NOW - 1, NOW + 400 * DAY])("a reset of %i that an agent states is left out too", (resetAt) => {
  expect(providerFailure({ source: "acp_error", text: "No", at: NOW, resetAt }).provider).not.toHaveProperty("resetAt");
});

interface WrittenZone {
  text: string;
  /** What its clocks show, written as if in UTC. */
  wallTime(moment: number): Date;
}

const fixed = (text: string, minutes: number): WrittenZone => ({
  text,
  wallTime: (moment) => new Date(moment + minutes * MINUTE),
});

const offsets = fc
  .tuple(fc.constantFrom("+", "-"), fc.nat(12), fc.constantFrom("00", "30", "45"), fc.nat(4))
  .map(([sign, hours, minutes, form]) => {
    const padded = `${sign}${String(hours).padStart(2, "0")}`;
    const short = `UTC${sign}${hours}${minutes === "00" ? "" : `:${minutes}`}`;
    const forms = [`${padded}:${minutes}`, padded + minutes, `GMT${padded}${minutes}`, short, `(${short})`];
    return fixed(forms[form], Number(`${sign}1`) * (hours * 60 + Number(minutes)));
  });
const abbreviations = fc
  .constantFrom(...Object.entries({ UTC: 0, JST: 540, PST: -480, EDT: -240, CEST: 120, ACST: 570 }))
  .map(([name, minutes]) => fixed(name, minutes));
const regions = fc.constantFrom(...Intl.supportedValuesOf("timeZone").filter((name) => name.includes("/"))).map(
  (timeZone): WrittenZone => ({
    text: `(${timeZone})`,
    wallTime: (moment) => new Date(`${new Date(moment).toLocaleString("sv", { timeZone })}Z`),
  }),
);
const zones = fc.oneof(offsets, abbreviations, regions);

const inEnglish = (locale: string, options: Intl.DateTimeFormatOptions) =>
  new Intl.DateTimeFormat(locale, { ...options, timeZone: "UTC" }).format;
const forms = fc.constantFrom<(wallTime: Date) => string>(
  (wallTime) => wallTime.toISOString().slice(0, 19),
  (wallTime) => wallTime.toISOString().slice(0, 16).replace("T", " "),
  (wallTime) => wallTime.toUTCString().replace(" GMT", ""),
  inEnglish("en-US", { dateStyle: "medium", timeStyle: "short" }),
  inEnglish("en-US", { dateStyle: "full", timeStyle: "medium" }),
  inEnglish("en-GB", { dateStyle: "long", timeStyle: "short" }),
  inEnglish("en-US", { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" }),
);
const nows = fc.nat(3 * 365 * 1440).map((minutes) => NOW + minutes * MINUTE);
const waits = fc.integer({ min: 1, max: 60 * 1440 }).map((minutes) => minutes * MINUTE);
const endings = fc.constantFrom("", ".", ". Upgrade for more.", '"}', ", or upgrade", "][1308]");

test("any instant, written in any zone and form, is read back", () => {
  const property = fc.property(nows, waits, zones, forms, endings, (now, wait, zone, form, ending) => {
    const moment = now + wait;
    // The hour that is repeated when summer time ends has two right readings.
    fc.pre(+zone.wallTime(moment - 60 * MINUTE) !== +zone.wallTime(moment));
    const phrase = `at ${form(zone.wallTime(moment))} ${zone.text}${ending}`;
    expect(read(phrase, now), phrase).toBe(moment);
  });
  fc.assert(property, SEEDED);
});

test("a time in a made-up zone is left out", () => {
  const madeUp = fc.stringMatching(/^(?:[QX][A-Z]{1,4}|\(Q[a-z]{2,8}\/[A-Z][a-z]{2,8}\)|UTC[+-][2-9][0-9])$/);
  const property = fc.property(waits, forms, madeUp, (wait, form, zone) => {
    expect(read(`at ${form(new Date(NOW + DAY + wait))} ${zone}`)).toBeUndefined();
  });
  fc.assert(property, SEEDED);
});

test("junk never throws, and gives no time that has passed or is over a year away", () => {
  const pieces = fc.constantFrom(..."at |in |2027-|01-|05 |T|18|:00|pm| |UTC|+|-|(|)|/|Jan |Mon |h".split("|"));
  const junk = fc.array(
    fc.oneof({ arbitrary: pieces, weight: 8 }, fc.nat().map(String), fc.string({ unit: "binary" })),
  );
  const property = fc.property(junk, (parts) => {
    const wait = (read(parts.join("")) ?? NOW) - NOW;
    expect(wait >= 0 && wait <= 366 * DAY).toBe(true);
  });
  fc.assert(property, { ...SEEDED, numRuns: 2000 });
});

test.each([
  ["Weekly limit spent. Your limit will reset at 2026-12-28 18:30:05", "2026-12-28T10:30:05Z"],
  ["用量已满。您的限额将在 2026-12-25 18:30:05 重置。", "2026-12-25T10:30:05Z"],
  ["Spent until it resets at 2026-12-28 18:30:05", undefined],
  ["Spent, resets 3pm (UTC). Retrying in 4 seconds (attempt 2)", "2026-12-25T15:00:00Z"],
  ['{"quotaId":"RequestsPerDayPerProject","retryDelay":"31s"}', undefined],
  ['{"quotaId":"RequestsPerDayPerProject","retryDelay":"7200s"}', "2026-12-25T10:00:00Z"],
  ['{"quotaId":"RequestsPerMinutePerProject","retryDelay":"31s"}', "2026-12-25T08:00:31Z"],
])("a provider's %j lifts at %s, wherever the agent is", (text, moment) => {
  expect(classify(text, NOW, "Pacific/Marquesas").resetAt).toBe(moment && Date.parse(moment));
});
