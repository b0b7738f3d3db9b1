import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from "diff";
import { spelledOut } from "../../src/format.js";

export interface ChangedFile {
  path: string;
  /** What its lines do not tell: that it is new, was renamed, is binary. */
  remarks: string[];
  added: number;
  removed: number;
  hunks: Line[][];
}

export interface Line {
  kind: "added" | "removed" | "same";
  text: string;
  /** Its number in the old file, and in the new one. */
  before?: number;
  after?: number;
  /** The text of the line that it replaces, or that replaces it. */
  counterpart?: string;
  /** It ends its file, with no line break. */
  unended?: true;
}

const NO_FILE = "/dev/null";

/** The files of a unified diff, git's or a plain one. Nothing, if it cannot be read as one. */
export function filesOf(patch: string): ChangedFile[] | undefined {
  try {
    return parsePatch(patch).flatMap((file) => ((file.oldFileName ?? file.newFileName) ? fileOf(file) : []));
  } catch {
    return undefined;
  }
}

function fileOf(patch: StructuredPatch): ChangedFile {
  const { oldFileName, newFileName, oldMode, newMode } = patch;
  const [from, to] = [oldFileName, newFileName].map((name = NO_FILE) =>
    name === NO_FILE ? undefined : patch.isGit ? name.replace(/^[ab]\//, "") : name,
  );
  const isCrlf = patch.hunks.every(({ lines }) => lines.every((line) => line.endsWith("\r") || line.startsWith("\\")));
  const hunks = patch.hunks.map((hunk) => linesOf(hunk, isCrlf));
  const count = (kind: Line["kind"]): number => hunks.flat().filter((line) => line.kind === kind).length;
  const remarks = [
    (patch.isCreate || !from) && "new",
    (patch.isDelete || !to) && "deleted",
    patch.isRename && `was ${from}`,
    patch.isBinary && "binary",
    newMode === "120000" && "symbolic link",
    newMode === "100755" && "executable",
    oldMode === "100755" && newMode === "100644" && "no longer executable",
  ].filter((remark) => typeof remark === "string");
  return { path: to ?? from ?? "", remarks, added: count("added"), removed: count("removed"), hunks };
}

/** Control characters are spelled out. So is a carriage return, unless every line ends in one. */
function linesOf({ oldStart, newStart, lines: written }: StructuredPatchHunk, isCrlf: boolean): Line[] {
  const lines: Line[] = [];
  let [before, after] = [oldStart, newStart];
  for (const line of written) {
    const text = spelledOut(line.slice(1, isCrlf ? -1 : undefined));
    if (line.startsWith("\\")) Object.assign(lines.at(-1) ?? {}, { unended: true });
    else if (line.startsWith("+")) lines.push({ kind: "added", text, after: after++ });
    else if (line.startsWith("-")) lines.push({ kind: "removed", text, before: before++ });
    else lines.push({ kind: "same", text, before: before++, after: after++ });
  }
  pairUp(lines);
  return lines;
}

/** Where some lines give way to as many others, each is taken to replace the one in its place. */
function pairUp(lines: Line[]): void {
  const initials = lines.map(({ kind }) => kind[0]).join("");
  for (const { 0: block, index } of initials.matchAll(/r+a*/g)) {
    const half = block.length / 2;
    if (block.indexOf("a") !== half) continue;
    for (const [at, line] of lines.slice(index, index + block.length).entries()) {
      line.counterpart = lines[index + ((at + half) % block.length)]?.text;
    }
  }
}
