import type { Git } from "../../system/git.js";
import { stepsTo } from "./backup.js";

/** What became of one file. */
export interface Edit {
  /** `A` if it was added, and `D` if it was deleted. A rename is one of each. */
  kind: string;
  mode: string;
  object: string;
  /** As git writes it between quotes, which keeps a name that is not UTF-8 whole. */
  path: string;
}

const EDIT = /^:\d+ (\d+) \w+ (\w+) (\w)\t"?(.+?)(?:(?<=\t".+)")?$/gm;

/** Whether a three-way merge of two sides could give anything other than the edits of both. */
export function overlap(ours: Edit[], theirs: Edit[]): boolean {
  return reachesInto(ours, theirs) || reachesInto(theirs, ours);
}

/** For each pair of commits or trees, the edits from the first to the second. None at all, if git cannot read one. */
export async function editsBetween(git: Git, pairs: [string, string][]): Promise<Edit[][]> {
  const trees = await git.attempt(["rev-parse", ...pairs.flat().map((name) => `${name}^{tree}`)]);
  if (trees.code !== 0) return [];
  const command = ["-c", "core.quotePath=true", "diff-tree", "--stdin", "-r", "--ignore-submodules=none"];
  const { code, stdout } = await git.attempt(command, trees.stdout.replace(/(\w+)\n(\w+\n)/g, "$1 $2"));
  // Git repeats each pair before its edits.
  const lists = stdout.split(/^\w+ \w+\n/m).slice(1);
  if (code !== 0 || lists.length !== pairs.length) return [];
  return lists.map((list) =>
    [...list.matchAll(EDIT)].map(([, mode = "", object = "", kind = "", path = ""]) => ({ kind, mode, object, path })),
  );
}

/** Whether it edits at or below a path of the other side, or adds below a folder that the other may have renamed. */
function reachesInto(side: Edit[], other: Edit[]): boolean {
  const edited = new Set(other.map(({ path }) => path));
  const left = new Set(other.filter(({ kind }) => kind === "D").flatMap(({ path }) => stepsTo(path)));
  return side.some(({ kind, path }) =>
    stepsTo(path).some((step) => edited.has(step) || (kind === "A" && left.has(step))),
  );
}
