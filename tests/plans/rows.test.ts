import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { fillRows } from "../../src/plans/rows/fill.js";

const prompts = (file: string, text: string, prompt: string) =>
  fillRows(file, text, { prompt }).rows.map((row) => row.prompt);

test.each([
  ["plain CSV", "a.csv", 'path,test name\na.ts,one\n"b, c.ts",two\n'],
  ["semicolons, CRLF and blank rows", "a.csv", "path;test name\r\n;\r\na.ts;one\r\n\r\nb, c.ts;two"],
  ["a title, another case and padding", "a.csv", "Files, to do\n\n PATH \tTest_Name\na.ts \t one\nb, c.ts\ttwo\t\n"],
  ["a repeated header", "stdin", "path|test name\na.ts|one\npath|test name\nb, c.ts|two\n"],
  ["a JSON array", "a.json", '[\n{"path":"a.ts",\n"test name":"one"},{"path":"b, c.ts","test name":"two"}]'],
  ["JSON Lines", "stdin", '{"path":"a.ts","test name":"one"}\n\n{"test name":"two","path":"b, c.ts","more":1}\n'],
])("rows are read from %s", (_, file, text) => {
  expect(prompts(file, text, "{path} by {test name}")).toEqual(["a.ts by one", "b, c.ts by two"]);
});

test("a line of text is taken whole, and a JSON value as it was written", () => {
  expect(prompts("a.txt", 'a, "b\n\n$& {}\n', "Fix {}")).toEqual(['Fix a, "b', "Fix $& {}"]);
  expect(prompts("a.jsonl", '{"id":12345678901234567890,"tags":["x"],"no":null}', "{id} {tags} {no}.")).toEqual([
    '12345678901234567890 ["x"] .',
  ]);
  expect(prompts("a.csv", 'size\n5" disk\n', "{size}")).toEqual(['5" disk']);
});

test("JSON, code and doubled braces in a prompt stay text", () => {
  const literal = `{"a":{"b":1}} if (x) { go } \\d{3} $\{path}`;
  expect(prompts("a.csv", "path\na.ts", `${literal} {{path}} {{}} {path}`)).toEqual([`${literal} {path} {} a.ts`]);
});

test.each([
  ["a.csv", "path,test\na,b", "{pth}", "Unknown placeholder {pth}. The columns of a.csv are {path}, {test}"],
  ["a.txt", "a\nb", "{} {style}", "Unknown placeholder {style}. Each line of a.txt is {}."],
  ["a.csv", "path\na", "Fix it", "--prompt has no placeholder"],
  ["a.csv", "path,Path\na,b", "{PATH}", "2 columns that {PATH} could mean"],
  ["a.csv", 'Title\npath,test\n"a\nb",c\nd,e,f', "{path}", "a.csv: line 5 has 3 values, and the header has 2"],
  ["a.csv", "path,test\na\n,b", "{path}", "line 3 has no value for {path}"],
  ["a.csv", "path,test\na", "{path} {test}", "line 2 has no value for {test}"],
  ["a.csv", 'path,test\na,b\n"c,d\ne,f', "{path}", "line 3 or a line after it has a quote"],
  ["a.jsonl", '{"path":"a"}\n{"path":\n{}', "{path}", /line 2 is not JSON.*\n.*line 3 has no value for \{path\}/],
  ["a.csv", "path\n", "{path}", "a.csv has no rows."],
  ["a.txt", " \n", "{}", "a.txt has no rows."],
])("%s with %j and the prompt %j is refused with the cause", (file, text, prompt, cause) => {
  expect(() => prompts(file, text, prompt)).toThrow(cause);
});

test.each([
  "printf %s {v}",
  'printf %s "{v}"',
  "printf %s '{v}'",
  'printf %s "$(printf %s {v})"',
  `printf %s "$(printf %s '{v}')"`,
  'printf %s "`printf %s {v}`"',
  ": \\' '\\' \"'\" $((1 + (2))) # it's\nprintf %s {v}",
])("a value reaches the shell as data in %j", (template) => {
  const v = `a  b'"; echo $(echo no) \`echo no\` * \\ $HOME`;
  const { rows, check = "" } = fillRows("a.jsonl", JSON.stringify({ v }), { prompt: "{v}", check: template });
  expect(execFileSync("/bin/sh", ["-c", check, "sh", ...rows[0].checkArgs], { encoding: "utf8" })).toBe(v);
});

test.each(["test $(( {v} + 1 )) = 2", "cat <<END\n{v}\nEND"])("a placeholder is refused in %j", (check) => {
  expect(() => fillRows("a.csv", "v\n1", { prompt: "{v}", check })).toThrow("cannot be passed as plain data");
});

test.each([
  ["a.csv", "```csv\npath\na.ts\n```\n", "{path}"],
  ["a.jsonl", '```\n{"path":"a.ts"}\n```', "{path}"],
  ["a.txt", "```text\r\na.ts\r\n```\r\n", "{}"],
])("a code fence around %s is refused, and never taken for a row", (file, text, prompt) => {
  expect(() => prompts(file, text, prompt)).toThrow(`${file} begins with a code fence`);
});

test("a comment in JSON Lines is no row", () => {
  expect(prompts("a.jsonl", '# exported today\n// by hand\n{"path":"a.ts"}\n', "{path}")).toEqual(["a.ts"]);
});

test("a spreadsheet's lines of units and totals are run, with a warning that names them", () => {
  const fill = (text: string) => fillRows("a.csv", text, { prompt: "{path} {size}" });
  expect(fill("path,size,note\na.ts,3,\n").warnings).toEqual([]);
  expect(fill("path,size\n,kB\na.ts,3\nTotal,3\n")).toMatchObject({
    rows: { length: 3 },
    warnings: ["a.csv: {path} is empty in line 2.", "a.csv: line 4 looks like a total, and is run like any other row."],
  });
});
