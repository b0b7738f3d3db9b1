import fc from "fast-check";
import { expect, test } from "vitest";
import { fillRows } from "../../src/plans/rows/fill.js";
import { parseTemplate } from "../../src/plans/rows/template.js";

const SEEDED = { seed: 20_261_226, numRuns: 300 };
const madeOf = (...pieces: string[]) => fc.string({ unit: fc.constantFrom(...pieces) });

test("a template loses no text: its parts spell it again, less one pair of each doubled braces", () => {
  const piece = fc.constantFrom(
    ...["x", " ", "\n", "{ a }", '{"a":1}', "{3}", "$\u007ba}"].map((text) => ({ written: text, read: text })),
    { written: "{a}", read: "<a>" },
    { written: "{}", read: "<>" },
    { written: "{{a}}", read: "{a}" },
  );
  const property = fc.property(fc.array(piece), (pieces) => {
    const parts = parseTemplate(pieces.map(({ written }) => written).join(""), ["a"]);
    const spelt = parts.map((part) => (typeof part === "string" ? part : `<${part.name}>`));
    expect(spelt.join("")).toBe(pieces.map(({ read }) => read).join(""));
  });
  fc.assert(property, SEEDED);
});

test("a value reaches the prompt and the check as it is, from any format, and is never read as a template", () => {
  const value = madeOf("{a}", "{b}", "{}", "$&", '"', "'", ",", ";", "\t", "|", "\n", " ", "\\", "é", "```").map(
    (text) => `<${text}>`,
  );
  const rows = fc.array(fc.tuple(value, value), { minLength: 1, maxLength: 4 });
  const property = fc.property(rows, fc.constantFrom(",", ";", "\t", "|"), (pairs, delimiter) => {
    const quoted = pairs.map((pair) => pair.map((cell) => `"${cell.replaceAll('"', '""')}"`));
    const files = {
      "a.csv": [["a", "b"], ...quoted].map((cells) => cells.join(delimiter)).join("\r\n"),
      "a.jsonl": pairs.map(([a, b]) => JSON.stringify({ a, b })).join("\n"),
    };
    for (const [file, text] of Object.entries(files)) {
      expect(fillRows(file, text, { prompt: "{a} to {b}", check: "test -f {b}" }).rows).toMatchObject(
        pairs.map(([a, b]) => ({ prompt: `${a} to ${b}`, checkArgs: [b] })),
      );
    }
  });
  fc.assert(property, SEEDED);
});
