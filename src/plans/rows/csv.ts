import { CsvError, type Options, parse } from "csv-parse/sync";
import type { Entry, Table } from "./table.js";
import { normalizeName } from "./template.js";

const DELIMITERS = [",", ";", "\t", "|"];
const HEADER_WITHIN = 30;

interface Line {
  line: number;
  cells: string[];
}

/** The header is the line that has the most of the `wanted` names, which also tells the delimiter. */
export function csv(text: string, wanted: string[]): Table {
  const header = findHeader(text, new Set(wanted.filter(Boolean).map(normalizeName)));
  if (!header) return { columns: [], entries: [] };
  const { cells: columns, delimiter } = header;
  const entryOf = ({ line, cells }: Line): Entry => {
    if (!cells.slice(columns.length).some(Boolean)) return { line, values: cells };
    const counts = `has ${cells.length} values, and the header has ${columns.length}`;
    return { line, fault: `${counts}. Put double quotes around a value with ${JSON.stringify(delimiter)} in it` };
  };

  const options = { delimiter, from_line: header.line };
  const strict = read(text, options);
  // A quote in the middle of a bare value, as in `5" disk`, is plain text.
  const hasBareQuote = strict.error?.code === "INVALID_OPENING_QUOTE";
  const { lines, error } = hasBareQuote ? read(text, { ...options, relax_quotes: true }) : strict;
  const entries = lines.filter(({ cells }) => cells.join() !== columns.join()).map(entryOf);
  if (error) {
    const fault =
      'or a line after it has a quote that is not closed where its value ends. Inside quotes, write " as ""';
    const last = lines.at(-1) ?? header;
    entries.push({ line: last.line + breaksIn(last.cells) + 1, fault });
  }
  return { columns, entries };
}

function findHeader(text: string, wanted: Set<string>): (Line & { delimiter: string }) | undefined {
  const found = (cells: string[]): number => new Set(cells.map(normalizeName).filter((name) => wanted.has(name))).size;
  const candidates = DELIMITERS.flatMap((delimiter) => {
    const { lines } = read(text, { delimiter, relax_quotes: true, to: HEADER_WITHIN });
    return lines.map((line) => ({ ...line, delimiter, found: found(line.cells), width: line.cells.length }));
  });
  // With no name found, the widest line is the best guess for the error to quote.
  return candidates.sort((a, b) => b.found - a.found || (a.found && a.line - b.line) || b.width - a.width)[0];
}

/** The lines that are not blank, as far as they can be read. */
function read(text: string, options: Options): { lines: Line[]; error?: CsvError } {
  const lines: Line[] = [];
  const keep = (cells: string[], { lines: last }: { lines: number }): string[] => {
    if (cells.some(Boolean)) lines.push({ line: last - breaksIn(cells), cells });
    return cells;
  };
  try {
    parse(text, { ...options, record_delimiter: "\n", relax_column_count: true, trim: true, on_record: keep });
    return { lines };
  } catch (error) {
    if (error instanceof CsvError) return { lines, error };
    throw error;
  }
}

function breaksIn(cells: string[]): number {
  return cells.join("").split("\n").length - 1;
}
