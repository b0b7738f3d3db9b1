// Finds the tests in a file by how they begin and by their indentation, which serves for most languages.

/** A named test, or an assertion that stands outside of any, whose name is its text. */
export interface TestCase {
  path: string;
  name: string;
  isBare: boolean;
  /** From 1, with any attributes above it. */
  line: number;
  /** As the file has them. */
  lines: string[];
  /** Without comments, blank lines and indentation. */
  code: string[];
}

/** The last group that matches is the name. */
const DECLARATIONS = [
  /^(?:await |void )?(?:\w+\.)?[xf@]?(?:it|test|specify|scenario)(?:\.\w+)*(?:\(.*\)(?=\())?[ (]\s*(["'`])(.*?)\1/,
  /^(?:async )?def (test\w*)/,
  /^func (?:\(.*?\) )?((?:[Tt]est(?!Main\()|Example|Fuzz)\w*)/,
  /^(?:TEST\w*|SCENARIO|BOOST_AUTO_TEST_CASE)\((.*)\) *\{?$/,
  /^(?:(?:static|public|async) )*(?:void|int|bool|function) (test\w*)\((?!.*\);$)/,
];
/** In Rust, Java and C#, the function that follows one of these is a test. */
const TEST_ATTRIBUTE =
  /^(?:#\[(?:\w+::)?(?:test|rstest)\b.*?\]|@(?:Parameterized|Repeated)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b.*?\])/;
const ATTRIBUTE = /^(?:@(?!test )|#\[|\[[A-Z])/;
const CLOSING = /^(?:[)\]}]|\{$|end\b)/;

const ASSERTION =
  /(?<![\w$])(?:(?:debug_)?assert\w*|expect(?=[ (.])|refute\w*|(?:TEST_)?(?:ASSERT|EXPECT|CHECK|REQUIRE)\w*|Assert\.|require\.[A-Z]|pytest\.raises|[tb]\.(?:Error|Fatal|Fail)|t\.(?:equal|notEqual|deep|strict|same|match|has|ok|notOk|is\b|not\b|true|false|throws|rejects|snapshot))|\.should\b/g;
/** C has no test runner, so a line of `main` calls each test. */
const TEST_CALL = /^(?:(test_?\w+)\(\)|RUN_TEST\((\w+).*\));$/;
const IMPORT = /^(?:import\b|from \S+ import\b|use [\w:]|using |#include\b|(?:const|let|var) .*\brequire\()/;
/** No test has a longer line, and patterns would be slow on one. */
const LONGEST_LINE = 1000;

export function casesIn(path: string, text: string): TestCase[] {
  const [whole, code] = [text.split("\n"), codeLines(text)];
  const cases: TestCase[] = [];
  for (let at = 0; at < code.length; at++) {
    const line = code[at]?.trim() ?? "";
    const declared = declarationAt(code, at);
    const isBare = !declared && (assertionsIn([line]) > 0 || TEST_CALL.test(line));
    if (!declared && !isBare) continue;
    let first = at;
    while (declared && ATTRIBUTE.test(code[first - 1]?.trim() ?? "")) first--;
    at = endOfBlock(code, declared?.at ?? at);
    const own = code.slice(first, at + 1).flatMap((each) => each.trim() || []);
    const name = declared?.name ?? own.join(" ");
    cases.push({ path, name, isBare, line: first + 1, lines: whole.slice(first, at + 1), code: own });
  }
  return cases;
}

/** The name of the test that a line of `main` calls, if it is such a line. */
export function calledTest({ name, isBare }: TestCase): string | undefined {
  return isBare ? TEST_CALL.exec(name)?.slice(1).find(Boolean) : undefined;
}

export function assertionsIn(code: string[]): number {
  return (
    code
      .filter((line) => !isImport(line))
      .join("\n")
      .match(ASSERTION)?.length ?? 0
  );
}

export function isImport(line: string): boolean {
  return IMPORT.test(line.trim());
}

/** The lines of a text, with those that are comments left blank. */
export function codeLines(text: string): string[] {
  let closer: string | undefined;
  return text.split("\n").map((whole) => {
    const line = whole.slice(0, LONGEST_LINE).trimEnd();
    const opener = closer ? undefined : /^\s*(\/\*|"""|'''|#if 0\b)/.exec(line);
    if (opener) closer = { "/*": "*/", "#if 0": "#endif" }[opener[1] ?? ""] ?? opener[1];
    if (closer) {
      if (line.slice(opener?.[0].length).includes(closer)) closer = undefined;
      return "";
    }
    // A string that begins in mid-line is code, and its closing quotes open nothing.
    const quotes = /"""|'''/.exec(line)?.[0];
    if (quotes && line.split(quotes).length === 2) closer = quotes;
    return /^\s*(?:\/\/|#(?![[!]|include))/.test(line) ? "" : line.replace(/\s(?:\/\/|#) [^"'`]*$/, "");
  });
}

function declarationAt(code: string[], at: number): { name: string; at: number } | undefined {
  const line = code[at]?.trim() ?? "";
  const name = DECLARATIONS.map((pattern) => pattern.exec(line)?.at(-1)).find((found) => found !== undefined);
  if (name !== undefined) return { name, at };
  if (!TEST_ATTRIBUTE.test(line)) return undefined;
  const signatureOf = (each: string): string => each.trim().replace(TEST_ATTRIBUTE, "").trim();
  const offset = code.slice(at, at + 20).findIndex((each) => /^[a-z].*\w\s*\(/.test(signatureOf(each)));
  const [, found] = /(\w+)\s*\(/.exec(signatureOf(code[at + offset] ?? "")) ?? [];
  return offset >= 0 && found ? { name: found, at: at + offset } : undefined;
}

/** The last line of what begins at `start`: all that is indented further, and what closes that. */
function endOfBlock(code: string[], start: number): number {
  const depthOf = (line: string): number => line.length - line.trimStart().length;
  const depth = depthOf(code[start] ?? "");
  let end = start;
  for (let at = start + 1; at < code.length; at++) {
    const line = code[at] ?? "";
    if (!line) continue;
    if (depthOf(line) < depth || (depthOf(line) === depth && !CLOSING.test(line.trim()))) break;
    end = at;
  }
  return end;
}
