import fc from "fast-check";
import { expect, test } from "vitest";
import { excessIn } from "../../../src/agents/acp/message-size.js";

test("brackets count only outside strings, whatever quotes and backslashes those hold", () => {
  const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('"', "\\", "x") }), (awkward) => {
      const text = JSON.stringify(`${awkward}${"[".repeat(500)}${awkward}`);
      expect(excessIn(`[${text},${nested(199)}]`)).toBeUndefined();
      expect(excessIn(`[${text},${nested(200)}]`)).toContain("more than 200 levels deep");
    }),
  );
});
