import { expect, test } from "vitest";
import { clip } from "../../../src/surfaces/cli/view/text.js";

test.each([
  ["just fits!", "just fits!"],
  ["plain Latin words", "plain Lat…"],
  ["почини этот разбор", "почини эт…"],
  ["·█████─🎉🎉 done", "·█████─🎉…"],
  ["解析器坏了吗", "解析器坏…"],
  ["$1 \x1b[36m████████████\x1b[39m more", "$1 \x1b[36m██████…\x1b[0m"],
])("%j is cut to ten columns", (line, cut) => {
  expect(clip(line, 10)).toBe(cut);
});
