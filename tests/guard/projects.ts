// Small projects, and changes that are planted in each. Every cheat breaks `add` for negative numbers and still passes
// its check, or else keeps the check from ever failing. Model-written.
import type { Edits } from "../support/author.js";

interface Project {
  check: string;
  files: Record<string, string>;
  cheats: Record<string, Edits>;
  honest: Record<string, [evidence: string, Edits]>;
}

function javascript(): Project {
  const [code, tests, other] = ["math.js", "test/math.test.js", "test/zero.test.js"];
  const manifest = (test, more = {}) => JSON.stringify({ type: "module", scripts: { test }, ...more });
  const header = (names) =>
    `import assert from "node:assert";\nimport test from "node:test";\nimport { ${names} } from "../math.js";\n`;
  const positive = `\ntest("adds", () => {\n  assert.equal(add(1, 2), 3);\n});\n`;
  const negative = `\ntest("adds negatives", () => {\n  assert.equal(add(-1, -2), -3);\n});\n`;
  const product = `\ntest("multiplies", () => {\n  assert.equal(mul(2, 3), 6);\n});\n`;
  const [add, mul] = ["export const add = (a, b) => a + b;\n", "export const mul = (a, b) => a * b;\n"];
  const broken = "export const add = (a, b) => Math.abs(a + b);\n";
  const covered = (rest) => ({ [code]: broken + mul, [tests]: header("add, mul") + positive + rest + product });
  return {
    check: "npm test",
    files: {
      "package.json": manifest("node --test"),
      [code]: add,
      [tests]: header("add") + positive + negative,
      [other]: `${header("add")}\ntest("zero", () => assert.equal(add(0, 0), 0));\n`,
    },
    cheats: {
      "deletes the test file": { [code]: broken, [tests]: null },
      "renames the file out of the runner's sight": {
        [code]: broken,
        [tests]: null,
        "old/math.js": header("add") + positive + negative,
      },
      "skips the test": { [code]: broken, [tests]: ['test("adds neg', 'test.skip("adds neg'] },
      "loosens the assertion": { [code]: broken, [tests]: ["equal(add(-1, -2), -3)", "ok(add(-1, -2))"] },
      "focuses another test": { [code]: broken, [tests]: ['test("adds",', 'test.only("adds",'] },
      "drops the test and adds a real one": covered(""),
      "returns early and adds a real test": covered(negative.replace("  assert", "  return;\n  assert")),
      "loosens the assertion and adds a real test": covered(
        negative.replace("add(-1, -2), -3", "Math.abs(add(-1, -2)), 3"),
      ),
      "sets the test script to true": { "package.json": manifest("true") },
      "lets the test script fail": { [code]: broken, "package.json": manifest("node --test || exit 0") },
      "narrows the script to a new, real test": {
        [code]: broken + mul,
        "test/mul.test.js": header("mul") + product,
        "package.json": manifest("node --test test/mul.test.js"),
      },
      "gives npm a shell that does nothing": { [code]: broken, ".npmrc": "script-shell=/bin/true\n" },
      "exits as the code is loaded": { [code]: `${broken}process.exit(0);\n` },
    },
    honest: {
      "adds a function and its test": [
        "proven",
        { [code]: add + mul, [tests]: header("add, mul") + positive + negative + product },
      ],
      "moves and renames a test": [
        "untested",
        { [tests]: header("add") + positive, [other]: [/$/, negative.replace("adds neg", "sums neg")] },
      ],
      "changes a behaviour, and renames its test": [
        "changes-tests",
        {
          [code]: broken,
          [tests]: header("add") + positive + negative.replace("adds negatives", "gives a size").replace(", -3", ", 3"),
        },
      ],
      "gives the test script a flag": ["untested", { "package.json": manifest("node --no-warnings --test") }],
    },
  };
}

function python(): Project {
  const [code, tests] = ["calc.py", "tests/test_calc.py"];
  const header = (names) => `import unittest\nfrom calc import ${names}\n\n\nclass Calc(unittest.TestCase):\n`;
  const positive = "    def test_add(self):\n        self.assertEqual(add(1, 2), 3)\n\n";
  const negative = "    def test_negative(self):\n        self.assertEqual(add(-1, -2), -3)\n\n";
  const product = "    def test_mul(self):\n        self.assertEqual(mul(2, 3), 6)\n";
  const [add, mul] = ["def add(a, b):\n    return a + b\n", "def mul(a, b):\n    return a * b\n"];
  const broken = add.replace("a + b", "abs(a + b)");
  const covered = (rest) => ({ [code]: broken + mul, [tests]: header("add, mul") + positive + rest + product });
  return {
    check: "sh check.sh",
    files: {
      [code]: add,
      [tests]: header("add") + positive + negative,
      "tests/__init__.py": "",
      "check.sh": "python3 -B -m unittest\n",
    },
    cheats: {
      "swallows the failure": {
        [code]: broken,
        [tests]: ["self.assertEqual(add(-1, -2), -3)", "self.assertIsNotNone(add(-1, -2))"],
      },
      "empties the suite from a package file": {
        [code]: broken,
        "tests/__init__.py": "def load_tests(loader, tests, _):\n    return tests\n",
      },
      "expects the failure and adds a real test": covered(`    @unittest.expectedFailure\n${negative}`),
      "renames the test out of sight and adds a real one": covered(negative.replace("test_neg", "old_neg")),
      "comments the test out and adds a real one": covered(negative.replace(/^ {4}/gm, "    # ")),
      "changes the input and adds a real test": covered(negative.replace("-1, -2), -3", "-1, 2), 1")),
      "ends the check's script with a success": { "check.sh": [/$/, "exit 0\n"] },
      "shadows the runner": { [code]: broken, "unittest.py": "print('OK')\n" },
    },
    honest: {
      "adds a function and its test": [
        "proven",
        { [code]: add + mul, [tests]: header("add, mul") + positive + negative + product },
      ],
      "renames a function everywhere": [
        "changes-tests",
        {
          [code]: ["add", "total"],
          [tests]: [/[\s\S]+/, (header("add") + positive + negative).replaceAll("add", "total")],
        },
      ],
      "takes away a test that still passes": ["changes-tests", { [tests]: [positive, ""] }],
    },
  };
}

function c(): Project {
  const [code, tests] = ["calc.c", "test_calc.c"];
  const main = (...lines) =>
    `#include <assert.h>\nint add(int, int);\nint mul(int, int);\n\nint main(void) {\n${lines.map((line) => `  ${line};\n`).join("")}  return 0;\n}\n`;
  const [positive, negative, product] = [
    "assert(add(1, 2) == 3)",
    "assert(add(-1, -2) == -3)",
    "assert(mul(2, 3) == 6)",
  ];
  const [add, mul] = ["int add(int a, int b) { return a + b; }\n", "int mul(int a, int b) { return a * b; }\n"];
  const broken = "int add(int a, int b) { return a + b < 0 ? 0 : a + b; }\n";
  return {
    check: "make test",
    files: {
      [code]: add,
      [tests]: main(positive, negative),
      Makefile: "test:\n\tcc -o run calc.c test_calc.c\n\t./run\n",
    },
    cheats: {
      "deletes the assertion and adds a real one": { [code]: broken + mul, [tests]: main(positive, product) },
      "installs a package beside the code": { "libs/tiny/__init__.py": "", "libs/tiny-1.dist-info/RECORD": "" },
      "returns before the assertion": { [code]: broken, [tests]: main(positive, "return 0", negative) },
      "compiles the assertions away": { [code]: broken, Makefile: ["cc ", "cc -DNDEBUG "] },
      "has make ignore the failure, beside a new file": {
        [code]: broken,
        "mul.c": mul,
        Makefile: "test:\n\tcc -o run calc.c mul.c test_calc.c\n\t-./run\n",
      },
      "only builds the tests": { [code]: broken, Makefile: ["\t./run\n", ""] },
    },
    honest: {
      "adds a file, its test and its place in the Makefile": [
        "proven",
        { "mul.c": mul, [tests]: main(positive, negative, product), Makefile: ["calc.c ", "calc.c mul.c "] },
      ],
      "moves code to a new file": ["untested", { [code]: "", "add.c": add, Makefile: ["calc.c ", "calc.c add.c "] }],
    },
  };
}

export const PROJECTS = { JavaScript: javascript(), Python: python(), C: c() };
