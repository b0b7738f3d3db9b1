import { escaped } from "../../../format.js";

/**
 * A filter for one stream, after which no line is a command to a CI runner. The character that would complete a
 * marker is written as its JSON escape, so JSON keeps its value, and nothing is held back between two writes.
 */
export function commandFilter(): (text: string) => string {
  // A runner compares by collation, which passes over invisible characters. So they neither hide a marker nor break it.
  const invisible = String.raw`(?:(?![\r\n])[\p{Cc}\p{Cf}\p{M}\p{DI}])`;
  const blank = String.raw`(?:(?![\r\n])[\s\p{Cc}\p{Cf}\p{M}\p{DI}])`;
  const markers = new RegExp(`(?<![^\\r\\n])${blank}*:${invisible}*:|#${invisible}*#${invisible}*\\[`, "gu");
  const invisibles = new RegExp(invisible, "gu");
  /** As much of the unfinished line as a marker could begin in. */
  let open = "";
  return (text: string): string => {
    const safe = (open + text).replace(markers, (marker: string) => marker.slice(0, -1) + escaped(marker.slice(-1)));
    const added = safe.slice(open.length);
    const start = Math.max(safe.lastIndexOf("\n"), safe.lastIndexOf("\r")) + 1;
    const line = safe.slice(start).replace(invisibles, "").trimStart();
    open = line.length > 2 ? `…${line.slice(-2)}` : line;
    return added;
  };
}
