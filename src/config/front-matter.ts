import { parseDocument } from "yaml";

/** A Markdown file's front matter, if it has any, and the text below. Throws if the front matter cannot be read. */
export function splitFrontMatter(text: string): { fields?: unknown; body: string } {
  const lines = text.split(/\r\n?|\n/);
  const open = lines.findIndex((line) => line.trim() !== "");
  if (lines[open]?.trim() !== "---") return { body: lines.join("\n").trim() };
  const close = lines.findIndex((line, at) => at > open && line.trimEnd() === "---");
  if (close < 0) throw new Error("its front matter has no closing --- line");
  // Lines are blanked, never dropped, so that YAML's line numbers are the file's.
  const matter = lines.slice(0, close).fill("", 0, open + 1);
  const body = lines.slice(close + 1).join("\n");
  return { fields: parseFields(matter.map(mend)) ?? {}, body: body.trim() };
}

/** Slips that YAML would refuse or misread: tabs as indentation, pasted non-breaking spaces, and a bare `*`. */
function mend(line: string): string {
  return line
    .replaceAll("\u00a0", " ")
    .replace(/^\t+/, (tabs) => "  ".repeat(tabs.length))
    .replace(/^(tools: +)\* *$/, '$1"*"');
}

function parseFields(lines: string[]): unknown {
  const strict = parseDocument(lines.join("\n"));
  if (strict.errors.length === 0) return strict.toJS();
  const lenient = parseDocument(quoteDescription(lines).join("\n"));
  const [error] = lenient.errors;
  if (!error) return lenient.toJS();
  const fault = error.message.replace(/ at line \d.*/s, "");
  throw new Error(`line ${error.linePos?.[0].line} is not valid YAML: ${fault}`);
}

/** A field, unlike the "Context:", "user:" and "assistant:" lines of the examples in a description. */
const NEXT_FIELD = /^(?!user:|assistant:)[a-z][\w-]*:(?:\s|$)/;

/** Claude Code writes descriptions as bare prose, with colons and examples in it. */
function quoteDescription(lines: string[]): string[] {
  const start = lines.findIndex((line) => line.startsWith("description:"));
  if (start < 0) return lines;
  const next = lines.findIndex((line, at) => at > start && NEXT_FIELD.test(line));
  const end = next < 0 ? lines.length : next;
  const prose = lines.slice(start, end).join("\n").slice("description:".length).replaceAll("\\n", "\n");
  return lines.with(start, `description: ${JSON.stringify(prose.trim())}`).fill("", start + 1, end);
}
