import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { counted, spelledOut } from "../../src/format.js";
import { Icon } from "../parts/icon.js";
import { type ChangedFile, filesOf, type Line } from "./files.js";
import { type Commenting, Lines } from "./lines.js";

/** How many lines are drawn unasked, and how many more at each press. */
const LINES_AT_ONCE = 6000;

interface Props {
  patch: string;
  /** Every line is drawn, since a person is to approve them. */
  isWhole?: boolean;
  commenting?(file: ChangedFile): Commenting;
}

/** A unified diff, file by file. One that cannot be read is shown as it was written. */
export function DiffView({ patch, isWhole, commenting }: Props): JSX.Element {
  const files = useMemo(() => filesOf(patch), [patch]);
  if (!files?.length) return <pre>{spelledOut(patch)}</pre>;
  let room = isWhole ? Number.POSITIVE_INFINITY : LINES_AT_ONCE;
  return (
    <div class="files">
      {files.map((file, at) => {
        const fits = lengthOf(file) <= room;
        if (fits) room -= lengthOf(file);
        return <FileView key={isWhole ? at : file.path} file={file} fits={fits} commenting={commenting?.(file)} />;
      })}
    </div>
  );
}

/** The lines that these files have gained and lost. */
export function Counts({ files }: { files: { added?: number; removed?: number }[] }): JSX.Element {
  const sum = (side: "added" | "removed"): number => files.reduce((all, file) => all + (file[side] ?? 0), 0);
  const [added, removed] = [sum("added"), sum("removed")];
  return (
    <span class="counts">
      {added > 0 && <span class="plus">+{added}</span>} {removed > 0 && <span class="minus">−{removed}</span>}
    </span>
  );
}

function FileView({ file, fits, commenting }: { file: ChangedFile; fits: boolean; commenting?: Commenting }) {
  const { path, remarks } = file;
  const [open, setOpen] = useState(true);
  const [asked, setAsked] = useState(0);
  // A comment that is being written keeps its line in view.
  const most = fits || commenting?.chosen ? lengthOf(file) : asked;
  const hunks = useMemo(() => firstLines(file.hunks, most), [file, most]);
  const hidden = lengthOf(file) - most;
  return (
    <details class="file" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        <span class="path">{spelledOut(path).replaceAll("\n", "\\n")}</span>
        <span class="facts">{spelledOut(remarks.join(", "))}</span>
        <Counts files={[file]} />
      </summary>
      {open && <Lines path={path} hunks={hunks} commenting={commenting} />}
      {hidden > 0 && (
        <button type="button" class="link more" onClick={() => setAsked(most + LINES_AT_ONCE)}>
          {hidden > LINES_AT_ONCE ? `Show ${LINES_AT_ONCE} of ${hidden} lines` : `Show ${counted(hidden, "line")}`}
        </button>
      )}
    </details>
  );
}

function lengthOf({ hunks }: ChangedFile): number {
  return hunks.reduce((sum, hunk) => sum + hunk.length, 0);
}

function firstLines(hunks: Line[][], most: number): Line[][] {
  let room = most;
  return hunks.map((hunk) => {
    const part = hunk.slice(0, room);
    room -= part.length;
    return part;
  });
}
