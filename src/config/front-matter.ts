import { parseDocument } from "yaml";

/** A Markdown file's front matter, if it has any, and the text below. Throws if the front matter cannot be read. */
export function splitFrontMatter(text: string): { fields?: unknown; body: string } {
  // Its limits would otherwise pass for instructions.
  if (text.includes("\0")) throw new Error("it is not text; save it as UTF-8");
  const lines = unwrap(text.replace(/\r\n?/g, "\n")).split("\n");
  const open = lines.findIndex((line) => line.trim() !== "");
  if (lines[open]?.trim() !== "---") return { body: lines.join("\n").trim() };
  const close = lines.findIndex((line, at) => at > open && line.trimEnd() === "---");
  if (close < 0) throw new Error("its front matter has no closing --- line");
  // Lines are blanked, never dropped, so that YAML's line numbers are the file's.
  const matter = lines.slice(0, close).fill("", 0, open + 1);
  const body = lines.slice(close + 1).join("\n");
  return { fields: parseFields(matter.map(withPlainSpaces)) ?? {}, body: body.trim() };
}

/** Blanks a comment above the front matter, and the code fence that Copilot leaves around a file that it writes. */
function unwrap(text: string): string {
  const [above = "", fence] = /^\s*(?:<!--(?:(?!-->).)*-->\s*|(`{3,})[\w-]*\s+)(?=---\s)/s.exec(text) ?? [];
  const below = text.slice(above.length).trimEnd();
  return above.replace(/[^\n]/g, "") + (fence && below.endsWith(`\n${fence}`) ? below.slice(0, -fence.length) : below);
}

/** YAML refuses a tab as indentation, and takes a pasted non-breaking space for a letter. */
function withPlainSpaces(line: string): string {
  return line.replaceAll("\u00a0", " ").replace(/^\t+/, (tabs) => "  ".repeat(tabs.length));
}

function parseFields(lines: string[]): unknown {
  const fields = fieldsIn(lines);
  const strict = parse(lines);
  const read = "value" in strict && !fields.some(isMisreadProse) ? strict : parse(fields.flatMap(repair));
  if ("fault" in read) throw new Error(read.fault);
  return read.value;
}

function parse(lines: string[]): { value: unknown } | { fault: string } {
  const document = parseDocument(lines.join("\n"), { logLevel: "error" });
  const [error] = document.errors;
  const fault = error?.message.replace(/ at line \d.*/s, "");
  if (error) return { fault: `line ${error.linePos?.[0].line} is not valid YAML: ${fault}` };
  try {
    return { value: document.toJS() };
  } catch {
    return { fault: "its front matter is not valid YAML: put quotes around a value that begins with *" };
  }
}

/** To YAML, `description: [Draft]` is a list, and the rest of `description: Fixes issue #12` is a comment. */
function isMisreadProse({ key, lines }: Field): boolean {
  if (key !== "description") return false;
  const read = parse(lines);
  const written = lines.filter((line) => !/^ *#/.test(line)).join("\n");
  const isCutAtHash = /^description:\s+(?:#\S|[^\s"'|>&#].* #)/s.test(written);
  return isCutAtHash || ("value" in read && Object(read.value).description instanceof Object);
}

/** A field, unlike the "Context:", "user:" and "assistant:" lines of the examples in a description. */
const FIELD = /^(?!user:|assistant:)[a-z][\w-]*(?=:(?:\s|$))/;
/** A limit or a model is a field however it is spelled, so that it is never lost in the prose above it. */
const NEVER_PROSE = /^["']?((?:(?:dis)?allowed[-_ ]?)?tools|permission(?:s|[-_ ]?mode)?|isolation|model)["']? *:/i;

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

/** Quotes bare prose. Of a limit it quotes only the patterns, since a guess could let a child do more than was meant. */
function repair(field: Field): string[] {
  const { key, lines } = field;
  if (!key || ("value" in parse(lines) && !isMisreadProse(field))) return lines;
  const written = lines.slice(0, lines.findLastIndex((line) => !/^(?:#|\s*$)/.test(line)) + 1).join("\n");
  if (NEVER_PROSE.test(written)) return lines.map(quotePatterns);
  const prose = written.slice(written.indexOf(":") + 1).replaceAll("\\n", "\n");
  return lines.map((_, place) => (place === 0 ? `${key}: ${JSON.stringify(prose.trim())}` : ""));
}

/** A pattern that begins with a bare `*` is an alias to YAML. */
function quotePatterns(line: string): string {
  return line.replace(/\*(?<=(?:^ +|^ *- |[{[,:] ?)\*)(?:[^"',:}\]]*[^"',:}\]\s])?(?= *(?:[:,}\]]|$))/g, '"$&"');
}
