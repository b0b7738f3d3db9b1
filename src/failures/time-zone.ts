/** How far a zone's clocks are ahead of UTC at a moment, in milliseconds. */
export type Zone = (moment: number) => number;

/**
 * The zone that people mean by "+08:00", "GMT-0530", "JST", "Pacific Time" or "Asia/Tokyo". Nothing for a name that
 * is unknown or has several meanings: no time is better than a wrong one.
 */
export function zoneNamed(name: string): Zone | undefined {
  if (name.includes("/")) return regionalZone(name);
  const meant = NAMES.get(name.toLowerCase().replace(/(?: standard| daylight)? time$/, "")) ?? name;
  if (meant.includes("/")) return regionalZone(meant);
  const offset = offsetIn(meant);
  return offset === undefined ? undefined : () => offset;
}

/** A zone of the IANA database, or else the system's. `TZ` may begin with a colon. */
export function regionalZone(name: string | undefined): Zone | undefined {
  try {
    const timeZone = name?.replace(/^:/, "") || undefined;
    const clock = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
    return (moment) => offsetIn(/GMT.*/.exec(clock.format(moment))?.[0] ?? "") ?? 0;
  } catch {
    return undefined;
  }
}

function offsetIn(text: string): number | undefined {
  const [, sign, hours, minutes = 0] = /^(?:UTC|GMT)? ?([+−-]) ?(\d\d?)(?::?(00|30|45))?$/i.exec(text) ?? [];
  if (sign === undefined || Number(hours) > 14) return undefined;
  return (sign === "+" ? 1 : -1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}

/** CST, IST, AST and GST are absent, since each is in wide use for zones that lie hours apart. */
const MEANINGS: Record<string, string[]> = {
  "-10": ["hst"],
  "-9": ["akst"],
  "-8": ["pst", "akdt"],
  "-7": ["pdt", "mst"],
  "-6": ["mdt"],
  "-5": ["est", "cdt"],
  "-4": ["edt"],
  "-3": ["brt"],
  "+0": ["z", "utc", "gmt", "wet", "coordinated universal", "greenwich mean"],
  "+1": ["cet", "bst", "west"],
  "+2": ["cest", "eet", "sast"],
  "+3": ["eest", "msk"],
  "+5": ["pkt"],
  "+5:30": ["india"],
  "+7": ["ict", "wib"],
  "+8": ["sgt", "hkt", "pht", "awst", "beijing", "china", "北京时间"],
  "+9": ["jst", "kst", "japan"],
  "+9:30": ["acst"],
  "+10": ["aest"],
  "+10:30": ["acdt"],
  "+11": ["aedt"],
  "+12": ["nzst"],
  "+13": ["nzdt"],
  "America/Los_Angeles": ["pt", "pacific"],
  "America/Denver": ["mt", "mountain"],
  "America/Chicago": ["ct", "central"],
  "America/New_York": ["et", "eastern"],
};

const NAMES = new Map(Object.entries(MEANINGS).flatMap(([zone, names]) => names.map((name) => [name, zone])));
