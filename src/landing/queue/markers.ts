import type { Git } from "../../system/git.js";

const USUAL_SIZE = 7;
/** Of `diff-tree -z`: the blob before and after, and the path after. A rename has two paths. */
const CHANGE = /:\d+ (\d+) (\w+) (\w+) (?:R\d+\0[^\0]+|\w)\0([^\0]+)\0/g;
/** Without --text, git would pass over a lock file that is marked -diff. */
const SUSPECTS = ["--find-renames", "--diff-filter=d", "--text", "-G^(<<<<<<<|>>>>>>>)"];

/** The files that have more conflict markers in `to` than they had in `from`. */
export async function filesWithMarkers(git: Git, from: string, to: string): Promise<string[]> {
  const changes = await git.run(["diff-tree", "-r", "-z", ...SUSPECTS, from, to]);
  const marked: string[] = [];
  for (const [, mode, before = "", after = "", path = ""] of changes.matchAll(CHANGE)) {
    if (mode === "160000") continue;
    const [, , size] = (await git.run(["check-attr", "-z", "conflict-marker-size", "--", path])).split("\0");
    const count = (blob: string): Promise<number> => markersIn(git, blob, Number(size) || USUAL_SIZE);
    if ((await count(after)) > (await count(before))) marked.push(path);
  }
  return marked;
}

/** A row of equals signs does not count, since it also underlines a heading. A file that is missing has the id 0. */
async function markersIn(git: Git, blob: string, size: number): Promise<number> {
  const text = /^0+$/.test(blob) ? "" : await git.run(["cat-file", "blob", blob]);
  if (text.includes("\0")) return 0;
  return text.match(new RegExp(`^(<{${size}}|>{${size}})( |$)`, "gm"))?.length ?? 0;
}
