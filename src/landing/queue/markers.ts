// Conflict markers that a change would bring onto the branch.
import { type Git, MODES } from "../../system/git.js";
import type { Change } from "../../worktrees/index.js";

const USUAL_SIZE = 7;
/** Of `diff-tree -z`: the blob before and after, and the path after. A rename has two paths. */
const CHANGE = /:\d+ (\d+) (\w+) (\w+) (?:R\d+\0[^\0]+|\w)\0([^\0]+)\0/g;
/** Without --text, git would pass over a lock file that is marked -diff. */
const SUSPECTS = ["--find-renames", "--diff-filter=d", "--text", "-G^(<<<<<<<|>>>>>>>)"];

/** The trees of those changes that add or remove a line which begins as a marker does. Few do, so git reads all at once. */
export async function suspectTrees(git: Git, changes: Change[]): Promise<Set<string>> {
  const bases = await git.objectsNamed(changes.map(({ base }) => `${base}^{tree}`));
  const pairs = changes.map(({ tree }, at) => `${bases[at]} ${tree}\n`);
  // Git repeats each pair, and follows it with its files, each of which begins with a colon.
  const { code, stdout } = await git.attempt(["diff-tree", "-r", "--stdin", ...SUSPECTS], pairs.join(""));
  // If git cannot read one of them, each is looked at alone, so that only that one is refused.
  return new Set(code === 0 ? stdout.match(/(?<= )\w+(?=\n:)/g) : changes.map(({ tree }) => tree));
}

/** The files that have more conflict markers in a change's tree than they had in its base. */
export async function filesWithMarkers(git: Git, { base, tree }: Change): Promise<string[]> {
  const changes = await git.run(["diff-tree", "-r", "-z", ...SUSPECTS, base, tree]);
  const marked: string[] = [];
  for (const [, mode, before = "", after = "", path = ""] of changes.matchAll(CHANGE)) {
    if (mode === MODES.submodule) continue;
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
