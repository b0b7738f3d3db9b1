import { parseDocument } from "yaml";
import { withoutFence } from "./code-fence.js";

/** A Markdown file's front matter, if it has any, and the text below. Throws if the front matter cannot be read. */
export function splitFrontMatter(text: string): { fields?: unknown; body: string } {
  const lines = unwrap(text.replace(/\r\n?/g, "\n")).split("\n");
  const open = lines.findIndex((line) => line.trim() !== "");
  if (lines[open]?.trim() !== "---") return { body: lines.join("\n").trim() };
  const close = lines.findIndex((line, at) => at > open && line.trimEnd() === "---");
  if (close < 0) throw new Error("its front matter has no closing --- line");
  // Lines are blanked, never dropped, so that YAML's line numbers are the file's.
  const matter = lines.slice(0, close).fill("", 0, open + 1);
  const body = lines.slice(close + 1).join("\n");
  return { fields: parseFields(matter.map(fixSlips)) ?? {}, body: body.trim() };
}

/** Blanks a comment above the front matter, and the code fence that Copilot leaves around a file that it writes. */
function unwrap(text: string): string {
  const [above = ""] = /^\s*(?:<!--(?:(?!-->).)*-->\s*|`{3,}[\w-]*\s+)(?=---\s)/s.exec(text) ?? [];
  const inside = above ? withoutFence(text) : text;
  return inside === text ? above.replace(/[^\n]/g, "") + text.slice(above.length) : inside;
}

/** Slips that YAML would refuse or misread: tabs as indentation, pasted non-breaking spaces, spacing around a colon. */
function fixSlips(line: string): string {
  return line
    .replaceAll("\u00a0", " ")
    .replace(/^\t+/, (tabs) => "  ".repeat(tabs.length))
    .replace(/^(name|description|model|tools|disallowedTools|permissions?|permissionMode|isolation) *: ?/i, "$1: ");
}

function parseFields(lines: string[]): unknown {
  const strict = parse(lines);
  if ("value" in strict && isAsMeant(strict.value) && !fieldsIn(lines).some(isCutAtHash)) return strict.value;
  const lenient = parse(fieldsIn(lines).flatMap(repair));
  if ("value" in lenient) return lenient.value;
  throw new Error(lenient.fault);
}

function parse(lines: string[]): { value: unknown } | { fault: string } {
  const document = parseDocument(lines.join("\n"), { logLevel: "error" });
  const [error] = document.errors;
  if (error) {
    return {
      fault: `line ${error.linePos?.[0].line} is not valid YAML: ${error.message.replace(/ at line \d.*/s, "")}`,
    };
  }
  try {
    return { value: document.toJS() };
  } catch {
    return { fault: "its front matter is not valid YAML: put quotes around a value that begins with *" };
  }
}

/** Valid YAML can be misread too: prose as a map or a list, and `Bash(git log: *)` in a list as a map. */
function isAsMeant(value: unknown): boolean {
  const { description, tools, disallowedTools }: Record<string, unknown> = Object(value);
  const keys = [tools, disallowedTools].flat().flatMap((tool) => (tool instanceof Object ? Object.keys(tool) : []));
  return !(description instanceof Object) && !keys.some((key) => /\([^)]*$/.test(key));
}

/** To YAML, the rest of `description: Fixes issue #12` is a comment. */
function isCutAtHash({ key, lines }: Field): boolean {
  const written = lines.filter((line) => !/^ *#/.test(line)).join("\n");
  return key === "description" && /^description:\s+(?:#\S|[^\s"'|>&#].* #)/s.test(written);
}

/** A field, unlike the "Context:", "user:" and "assistant:" lines of the examples in a description. */
const FIELD = /^(?!user:|assistant:)[a-z][\w-]*(?=:(?:\s|$))/;
/** Its structure decides what a child may do, so it is never taken for prose. */
const RULES = /^permissions?:|^tools:.*(?:\{|\n *(?:- )?[\w"'*-]+:\s)/s;
const CONFINING = /^(?:tools|disallowedTools|permission\w*|isolation)$/;
/** A limit or a model is a field in any letter case and in quotes too, so that it is never lost in the prose above it. */
const NEVER_PROSE =
  /^["']?((?:(?:dis)?allowed[-_ ]?)?tools|permission(?:s|[-_ ]?mode)?|isolation|model)["']?:(?:\s|$)/i;

interface Field {
  key: string;
  lines: string[];
}

function fieldsIn(lines: string[]): Field[] {
  const fields: Field[] = [{ key: "", lines: [] }];
  for (const line of lines) {
    const key = FIELD.exec(line)?.[0] ?? NEVER_PROSE.exec(line)?.[1];
    if (key) fields.push({ key, lines: [] });
    fields.at(-1)?.lines.push(line);
  }
  return fields;
}

/** The vendors' readers let much pass. Of a field that is set again the last counts, unless they confine differently. */
function repair(field: Field, at: number, all: Field[]): string[] {
  const { key, lines } = field;
  const written = lines.join("\n").trim();
  const again = all.findLast((other, place) => place > at && other.key === key);
  if (again && (!CONFINING.test(key) || again.lines.join("\n").trim() === written)) return lines.map(() => "");
  const alone = parse(lines);
  if (!key || ("value" in alone && isAsMeant(alone.value) && !isCutAtHash(field))) return lines;
  if (RULES.test(written)) return lines.map(quotePatterns);
  const prose = lines
    .slice(0, lines.findLastIndex((line) => !/^(?:#|\s*$)/.test(line)) + 1)
    .join("\n")
    .slice(written.indexOf(":") + 1)
    .replaceAll("\\n", "\n");
  const value = CONFINING.test(key) ? prose.replace(/(?:^|\s)#.*|^ *- /gm, "") : prose;
  return lines.map((_, place) => (place === 0 ? `${key}: ${JSON.stringify(value.trim())}` : ""));
}

/** A pattern that begins with a bare `*` is an alias to YAML. */
function quotePatterns(line: string): string {
  return line.replace(/\*(?<=(?:^ +|^ *- |[{,:] ?)\*)(?:[^"',:}]*[^"',:}\s])?(?= *(?:[:,}]|$))/g, '"$&"');
}
