// The headings and checkboxes of a Markdown file. It goes line by line, since a tick has to know its exact place.

export interface Line {
  /** From 1. */
  number: number;
  offset: number;
  text: string;
  /** In columns, with a tab as four. */
  indent: number;
  /** It is in a code fence, a comment or the front matter, where nothing is a task. */
  isQuoted: boolean;
}

export interface Heading {
  line: Line;
  level: number;
  text: string;
}

export interface Box {
  line: Line;
  /** What stands between its brackets, and where that is. */
  mark: string;
  markOffset: number;
  /** Its bullet is a number. */
  isNumbered: boolean;
  text: string;
  /** The lines that belong to it, those of the boxes within it too. */
  body: Line[];
  children: Box[];
  /** The headings that it stands under, outermost first, and the plain list items that it is nested in. */
  headings: Heading[];
  leads: Line[];
}

export interface Outline {
  lines: Line[];
  headings: Heading[];
  /** Those that are not within another. */
  boxes: Box[];
  notes: string[];
}

const BOX = /^([ \t]*(?:(?:[-*+•]|(\d+[.)]))[ \t]+)?\[)([ xX~/>!?✓✔✅-]?)\]\\?\*?(?![(:[])[ \t]*(.*)$/u;
const BULLET = /^[ \t]*(?:[-*+•]|\d+[.)])[ \t]/;
const FENCE = /^[ \t]*(?:[-*+] +)?(`{3,}(?!.*`)|~{3,})/;
const RULE = /^ {0,3}(?:[-*_] *){3,}$/;

export function outlineOf(text: string): Outline {
  const { lines, notes } = linesOf(text);
  const outline: Outline = { lines, headings: [], boxes: [], notes };
  let [headings, open, leads]: [Heading[], Box[], Line[]] = [[], [], []];

  for (const [at, line] of lines.entries()) {
    const isBlank = line.text.trim() === "";
    const heading =
      line.isQuoted || line.indent > (open[0] ? open[0].line.indent + 1 : 3) ? undefined : headingIn(line);
    const box = line.isQuoted ? undefined : boxIn(line, headings);
    const isBlock = heading || box || [BULLET, RULE, FENCE].some((pattern) => pattern.test(line.text));
    // Text right below an item belongs to it however it is indented, and so does the rest of a code block.
    const continues = isBlank || (line.isQuoted ? lines[at - 1]?.isQuoted : !isBlock && lines[at - 1]?.text.trim());
    if (!continues) {
      open = open.filter((each) => line.indent > each.line.indent + 1);
      leads = leads.filter((lead) => line.indent > lead.indent + 1);
    }
    for (const each of open) each.body.push(line);

    if (heading) {
      headings = [...headings.filter(({ level }) => level < heading.level), heading];
      outline.headings.push(heading);
    } else if (box) {
      (open.at(-1)?.children ?? outline.boxes).push(Object.assign(box, { leads }));
      open = [...open, box];
    } else if (!line.isQuoted && open.length === 0 && BULLET.test(line.text)) leads = [...leads, line];
  }
  return outline;
}

/** A box and all those within it, in the order of the file. */
export function withDescendants(box: Box): Box[] {
  return [box, ...box.children.flatMap(withDescendants)];
}

/** The text of these lines, less the indentation that they share. */
export function textOf(lines: Line[]): string {
  const least = lines.reduce((most, { text, indent }) => (text.trim() ? Math.min(most, indent) : most), Infinity);
  const each = lines.map(({ text, indent }) => (text.trim() ? " ".repeat(indent - least) + text.trim() : ""));
  return each
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .replace(/^\n+/, "")
    .trimEnd();
}

/** Without the stars and strokes of emphasis. */
export function withoutEmphasis(text: string): string {
  return text.replace(/\*\*(?=\S)(.+?)\*\*|~~(.+?)~~/g, "$1$2").trim();
}

function headingIn(line: Line): Heading | undefined {
  const [, hashes, text = ""] = /^\s*(#{1,6})[ \t]+(.*)$/.exec(line.text) ?? [];
  return hashes ? { line, level: hashes.length, text: text.trim() } : undefined;
}

function boxIn(line: Line, headings: Heading[]): Box | undefined {
  const [, before, number, mark = "", text = ""] = BOX.exec(line.text) ?? [];
  if (before === undefined || (before.trim() === "[" && !/^[ xX]$/.test(mark))) return undefined;
  const place = { line, mark, markOffset: line.offset + before.length, isNumbered: number !== undefined };
  return { ...place, text: text.trim(), body: [], children: [], headings, leads: [] };
}

function linesOf(whole: string): { lines: Line[]; notes: string[] } {
  let [offset, opened] = [0, 0];
  let closer: RegExp | undefined;
  const hasFrontMatter = /^---\n[\w-]+:[\s\S]*?\n---\n/.test(whole);
  // A space that was pasted from a web page is a space.
  const lines = whole
    .replaceAll("\u00a0", " ")
    .split("\n")
    .map((text, at): Line => {
      const indent = (/^[ \t]*/.exec(text)?.[0] ?? "").replaceAll("\t", "    ").length;
      const line = { number: at + 1, offset, text: text.trimEnd(), indent, isQuoted: true };
      offset += text.length + 1;
      if (closer) closer = closer.test(line.text) ? undefined : closer;
      else {
        closer = at === 0 && hasFrontMatter ? /^---$/ : closerOf(text);
        [line.isQuoted, opened] = [closer !== undefined, line.number];
      }
      return line;
    });
  const isHidden = closer && lines.slice(opened).some(({ text }) => BOX.test(text));
  return {
    lines,
    notes: isHidden ? [`Line ${opened} opens a block that is never closed, so no box below it is read.`] : [],
  };
}

/** What ends the code block or the comment that a line begins, if it begins one. */
function closerOf(text: string): RegExp | undefined {
  const [, fence] = FENCE.exec(text) ?? [];
  if (fence) return new RegExp(`^\\s*${fence}+$`);
  return /^\s*<!--(?!.*-->)/.test(text) ? /-->/ : undefined;
}
